#if UNIX
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;

namespace Winvoke.Worker
{
    /// <summary>This worker's process group. A daemon leaves it, as it would leave its shell's.</summary>
    public sealed class ProcessGroup
    {
        private const int SigKill = 9;

        private readonly int id = getpgid(0);

        /// <summary>Null where the system does not list its processes.</summary>
        internal static ProcessGroup Enter()
        {
            // The shell's group holds the other workers too.
            if (HostInfo.IsChild)
                setpgid(0, 0);
            return Directory.Exists("/proc/self") ? new ProcessGroup() : null;
        }

        /// <summary>Ends what is left of the group that a child worker has led, if it did.</summary>
        public static void KillGroupOf(int leader)
        {
            kill(-leader, SigKill);
        }

        internal List<int> Members()
        {
            List<int> members = new List<int>();
            foreach (string folder in Directory.EnumerateDirectories("/proc"))
            {
                int member;
                if (int.TryParse(Path.GetFileName(folder), out member) && getpgid(member) == id && (member == Environment.ProcessId || Status(member)[0] != "Z"))
                    members.Add(member);
            }
            return members;
        }

        internal static int ParentOf(int member)
        {
            return int.Parse(Status(member)[1]);
        }

        internal static void Kill(int member)
        {
            kill(member, SigKill);
        }

        // The state, and then the parent.
        private static string[] Status(int member)
        {
            try
            {
                string text = File.ReadAllText("/proc/" + member + "/stat");
                return text.Substring(text.LastIndexOf(')') + 2).Split(' ');
            }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException || error is ArgumentOutOfRangeException)
            {
                return new[] { "Z", "0" };
            }
        }

        [DllImport("libc")]
        private static extern int getpgid(int process);

        [DllImport("libc")]
        private static extern int setpgid(int process, int group);

        [DllImport("libc")]
        private static extern int kill(int process, int signal);
    }
}
#endif
