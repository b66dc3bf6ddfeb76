#if WINDOWS
using System;
using System.ComponentModel;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Ansible._Files
{
    /// <summary>A new file that only this user can read, until it takes another's permissions.</summary>
    internal sealed class PrivateCopy : IDisposable
    {
        private const uint ReadSecurity = 0x20000, WriteSecurity = 0xC0000;
        private const int OwnerAndGroup = 0x3, Dacl = 0x4, IntegrityLabel = 0x10;
        private const int NotSupported = 50, InsufficientBuffer = 122;
        // In the high byte of a descriptor's control word.
        private const int ControlHighByte = 3;
        private const byte AutoInheritRequired = 0x01, AutoInherited = 0x04;
        private const int AdjustAndQuery = 0x28, PrivilegeEnabled = 0x2;

        private readonly string path;

        public PrivateCopy(string path)
        {
            this.path = path;
            Disk.CreatePrivate(path, Disk.GenericWrite, 0).Dispose();
        }

        /// <summary>With its streams, attributes and encryption. Copying over a file leaves its ACL alone.</summary>
        public void Fill(string original)
        {
            Disk.Copy(original, path, true);
        }

        /// <summary>If this fails, the file is still private.</summary>
        public void TakePermissions(string original)
        {
            using (SafeFileHandle from = Open(original, ReadSecurity))
            using (SafeFileHandle to = Open(path, ReadSecurity | WriteSecurity))
                CopyPermissions(from, to);
        }

        // Nothing stays open here, as CopyFile works by name.
        public void Dispose()
        {
        }

        private static SafeFileHandle Open(string path, uint access)
        {
            SafeFileHandle file = Disk.CreateFileW(Disk.Extended(path), access, Disk.ShareAll, IntPtr.Zero, FileMode.Open, 0, IntPtr.Zero);
            Disk.Check(!file.IsInvalid);
            return file;
        }

        private static void CopyPermissions(SafeFileHandle original, SafeFileHandle file)
        {
            byte[] label = IfDifferent(IntegrityLabel, original, file);
            byte[] dacl = IfDifferent(Dacl, original, file);
            byte[] owner = IfDifferent(OwnerAndGroup, original, file);
            // A label can forbid reading.
            if (label != null)
                Disk.Check(SetKernelObjectSecurity(file, IntegrityLabel, label));
            if (dacl != null)
            {
                // Windows keeps the first flag only if it comes with the second.
                if ((dacl[ControlHighByte] & AutoInherited) != 0)
                    dacl[ControlHighByte] |= AutoInheritRequired;
                Disk.Check(SetKernelObjectSecurity(file, Dacl, dacl));
            }
            // Only an administrator may give a file away. Anybody else stays its owner.
            if (owner != null && !SetKernelObjectSecurity(file, OwnerAndGroup, owner))
                WithPrivilege("SeRestorePrivilege", () => SetKernelObjectSecurity(file, OwnerAndGroup, owner));
        }

        private static byte[] IfDifferent(int parts, SafeFileHandle from, SafeFileHandle to)
        {
            byte[] wanted = Read(from, parts), present = Read(to, parts);
            return wanted.Length == 0 || wanted.SequenceEqual(present) ? null : wanted;
        }

        // Empty on a file system without permissions.
        private static byte[] Read(SafeFileHandle file, int parts)
        {
            byte[] descriptor = new byte[0];
            for (int needed; !GetKernelObjectSecurity(file, parts, descriptor, descriptor.Length, out needed); descriptor = new byte[needed])
            {
                int error = Marshal.GetLastWin32Error();
                if (error == NotSupported)
                    break;
                if (error != InsufficientBuffer || needed <= descriptor.Length)
                    throw new Win32Exception(error);
            }
            return descriptor;
        }

        private static void WithPrivilege(string name, Action work)
        {
            SafeWaitHandle token;
            Disk.Check(OpenProcessToken(new IntPtr(-1), AdjustAndQuery, out token));
            using (token)
            {
                OnePrivilege wanted = new OnePrivilege { Count = 1, Attributes = PrivilegeEnabled }, before, unused;
                int size = Marshal.SizeOf(typeof(OnePrivilege)), written;
                Disk.Check(LookupPrivilegeValueW(null, name, out wanted.Id));
                Disk.Check(AdjustTokenPrivileges(token, false, ref wanted, size, out before, out written));
                try
                {
                    work();
                }
                finally
                {
                    if (before.Count > 0)
                        AdjustTokenPrivileges(token, false, ref before, size, out unused, out written);
                }
            }
        }

        // TOKEN_PRIVILEGES
        [StructLayout(LayoutKind.Sequential, Pack = 4)]
        private struct OnePrivilege
        {
            public int Count;
            public long Id;
            public int Attributes;
        }

        [DllImport("advapi32.dll", SetLastError = true)]
        private static extern bool GetKernelObjectSecurity(SafeFileHandle file, int parts, [Out] byte[] descriptor, int size, out int needed);

        [DllImport("advapi32.dll", SetLastError = true)]
        private static extern bool SetKernelObjectSecurity(SafeFileHandle file, int parts, byte[] descriptor);

        [DllImport("advapi32.dll", SetLastError = true)]
        private static extern bool OpenProcessToken(IntPtr process, int access, out SafeWaitHandle token);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool LookupPrivilegeValueW(string system, string name, out long id);

        [DllImport("advapi32.dll", SetLastError = true)]
        private static extern bool AdjustTokenPrivileges(
            SafeWaitHandle token, bool disableAll, ref OnePrivilege wanted, int size, out OnePrivilege before, out int written);
    }
}
#endif
