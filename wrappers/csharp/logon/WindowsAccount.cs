#if WINDOWS
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.Principal;
using Microsoft.Win32;

namespace Winvoke.Worker
{
    /// <summary>
    /// What a new logon of this user would be given. It asks only this machine, never a domain controller
    /// elsewhere. What the user may not ask stays empty.
    /// </summary>
    internal sealed class Account
    {
        private const int AnyLength = -1;
        private const int IncludeIndirect = 1;
        private const int PolicyLookupNames = 0x800;
        private const int AccountDisabled = 0x2;

        private readonly string name = Environment.UserName;
        private readonly List<SecurityIdentifier> identities;
        private readonly bool isKeptHere;
        private long passwordSetAt;

        private delegate int Enumeration(out IntPtr buffer, out int count);

        public Account()
        {
            using (WindowsIdentity user = WindowsIdentity.GetCurrent())
                identities = user.Groups.OfType<SecurityIdentifier>().Concat(new[] { user.User }).ToList();
            object product = Registry.GetValue(@"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\ProductOptions", "ProductType", null);
            bool isDomainController = "LanmanNT".Equals(product as string, StringComparison.OrdinalIgnoreCase);
            isKeptHere = isDomainController || Environment.UserDomainName.Equals(Environment.MachineName, StringComparison.OrdinalIgnoreCase);
        }

        /// <summary>By a subject for "... changed".</summary>
        public Dictionary<string, string> Read()
        {
            return new Dictionary<string, string>
            {
                { "the user's groups", Sorted(isKeptHere ? GroupsOfName() : GroupsOfIdentities()) },
                { "the user's rights", Sorted(Rights()) },
                { "the user's password or state", isKeptHere ? State() : "" },
                { "the logon's network connections", Sorted(Connections()) },
            };
        }

        private IEnumerable<string> GroupsOfName()
        {
            int total;
            return Pointers((out IntPtr buffer, out int count) => NetUserGetLocalGroups(null, name, 0, IncludeIndirect, out buffer, AnyLength, out count, out total), 1, Marshal.PtrToStringUni)
                .Concat(Pointers((out IntPtr buffer, out int count) => NetUserGetGroups(null, name, 0, out buffer, AnyLength, out count, out total), 1, Marshal.PtrToStringUni));
        }

        // Asking by name would go to the domain, which a network logon cannot reach.
        private IEnumerable<string> GroupsOfIdentities()
        {
            int total;
            return Pointers((out IntPtr buffer, out int count) => NetLocalGroupEnum(null, 0, out buffer, AnyLength, out count, out total, IntPtr.Zero), 1, Marshal.PtrToStringUni)
                .Where(group => Members(group).Exists(identities.Contains));
        }

        private static List<SecurityIdentifier> Members(string group)
        {
            int total;
            return Pointers((out IntPtr buffer, out int count) => NetLocalGroupGetMembers(null, group, 0, out buffer, AnyLength, out count, out total, IntPtr.Zero), 1, sid => new SecurityIdentifier(sid));
        }

        // USE_INFO_0: the drive, if there is one, and the share.
        private static IEnumerable<string> Connections()
        {
            int total;
            return Pointers((out IntPtr buffer, out int count) => NetUseEnum(null, 0, out buffer, AnyLength, out count, out total, IntPtr.Zero), 2, Marshal.PtrToStringUni);
        }

        private string State()
        {
            IntPtr buffer;
            if (NetUserGetInfo(null, name, 1, out buffer) != 0)
                return "";
            UserInfo user = Marshal.PtrToStructure<UserInfo>(buffer);
            NetApiBufferFree(buffer);
            // The age is rounded to seconds, and is zero where it is not known.
            long setAt = user.PasswordAge == 0 ? 0 : DateTimeOffset.UtcNow.ToUnixTimeSeconds() - user.PasswordAge;
            if (Math.Abs(setAt - passwordSetAt) > 2)
                passwordSetAt = setAt;
            return passwordSetAt + " " + (user.Flags & AccountDisabled);
        }

        private IEnumerable<string> Rights()
        {
            HashSet<string> rights = new HashSet<string>();
            IntPtr policy;
            // LSA_OBJECT_ATTRIBUTES, which must be all zero.
            if (LsaOpenPolicy(IntPtr.Zero, new IntPtr[6], PolicyLookupNames, out policy) != 0)
                return rights;
            foreach (SecurityIdentifier identity in identities)
            {
                byte[] sid = new byte[identity.BinaryLength];
                identity.GetBinaryForm(sid, 0);
                IntPtr buffer;
                int count;
                if (LsaEnumerateAccountRights(policy, sid, out buffer, out count) != 0)
                    continue;
                // LSA_UNICODE_STRING: a length in bytes, and after padding a pointer.
                for (int offset = 0; offset < count * 2 * IntPtr.Size; offset += 2 * IntPtr.Size)
                    rights.Add(Marshal.PtrToStringUni(Marshal.ReadIntPtr(buffer, offset + IntPtr.Size), Marshal.ReadInt16(buffer, offset) / sizeof(char)));
                LsaFreeMemory(buffer);
            }
            LsaClose(policy);
            return rights;
        }

        // For lists whose entries consist of pointers alone.
        private static List<T> Pointers<T>(Enumeration enumerate, int perEntry, Func<IntPtr, T> read)
        {
            IntPtr buffer;
            int count;
            if (enumerate(out buffer, out count) != 0 || buffer == IntPtr.Zero)
                return new List<T>();
            List<T> items = Enumerable.Range(0, count * perEntry).Select(index => read(Marshal.ReadIntPtr(buffer, index * IntPtr.Size))).ToList();
            NetApiBufferFree(buffer);
            return items;
        }

        private static string Sorted(IEnumerable<string> names)
        {
            return string.Join("\0", names.OrderBy(text => text, StringComparer.Ordinal));
        }

        // USER_INFO_1
        [StructLayout(LayoutKind.Sequential)]
        private struct UserInfo
        {
            public IntPtr Name, Password;
            public uint PasswordAge, Privilege;
            public IntPtr Home, Comment;
            public uint Flags;
            public IntPtr Script;
        }

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetUserGetLocalGroups(string server, string user, int level, int flags, out IntPtr buffer, int length, out int count, out int total);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetUserGetGroups(string server, string user, int level, out IntPtr buffer, int length, out int count, out int total);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetUserGetInfo(string server, string user, int level, out IntPtr buffer);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetLocalGroupEnum(string server, int level, out IntPtr buffer, int length, out int count, out int total, IntPtr resume);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetLocalGroupGetMembers(string server, string group, int level, out IntPtr buffer, int length, out int count, out int total, IntPtr resume);

        [DllImport("netapi32.dll", CharSet = CharSet.Unicode)]
        private static extern int NetUseEnum(string server, int level, out IntPtr buffer, int length, out int count, out int total, IntPtr resume);

        [DllImport("netapi32.dll")]
        private static extern int NetApiBufferFree(IntPtr buffer);

        [DllImport("advapi32.dll")]
        private static extern int LsaOpenPolicy(IntPtr system, IntPtr[] attributes, int access, out IntPtr policy);

        [DllImport("advapi32.dll")]
        private static extern int LsaEnumerateAccountRights(IntPtr policy, byte[] sid, out IntPtr rights, out int count);

        [DllImport("advapi32.dll")]
        private static extern int LsaFreeMemory(IntPtr buffer);

        [DllImport("advapi32.dll")]
        private static extern int LsaClose(IntPtr policy);
    }
}
#endif
