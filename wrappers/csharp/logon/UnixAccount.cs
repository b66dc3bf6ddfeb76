#if UNIX
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Winvoke.Worker
{
    /// <summary>What a new logon of this user would be given.</summary>
    internal sealed class Account
    {
        private const int MostGroups = 4096;

        private readonly string name = Environment.UserName;

        /// <summary>By a subject for "... changed".</summary>
        public Dictionary<string, string> Read()
        {
            int[] groups = new int[MostGroups];
            int count = groups.Length;
            getgrouplist(name, getgid(), groups, ref count);
            return new Dictionary<string, string> { { "the user's groups", string.Join(" ", groups.Take(count)) } };
        }

        [DllImport("libc")]
        private static extern int getgrouplist(string user, int group, [Out] int[] groups, ref int count);

        [DllImport("libc")]
        private static extern int getgid();
    }
}
#endif
