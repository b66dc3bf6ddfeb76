#if UNIX
using System;
using System.IO;
using System.Runtime.InteropServices;

namespace Ansible._Files
{
    /// <summary>A new file that only this user can read, until it takes another's permissions.</summary>
    internal sealed class PrivateCopy : IDisposable
    {
        private const int AccessBits = 0x1FF;
        private const int AttributeLimit = 65536;
        private const string Acl = "system.posix_acl_access", Label = "security.selinux";

        private readonly FileStream file;

        public PrivateCopy(string path)
        {
            file = Disk.Create(path, Disk.OwnerOnly);
        }

        public void Fill(string original)
        {
            using (FileStream source = Disk.OpenToRead(original))
            {
                source.CopyTo(file);
                File.SetLastWriteTimeUtc(file.SafeFileHandle, File.GetLastWriteTimeUtc(source.SafeFileHandle));
            }
        }

        /// <summary>If this fails, the file is still private.</summary>
        public void TakePermissions(string original)
        {
            Disk.Status status;
            if (!Disk.TryGetStatus(original, out status))
                return;
            int descriptor = (int)file.SafeFileHandle.DangerousGetHandle();
            // Only root may give a file away. Without the group, the mode would admit other people.
            if (fchown(descriptor, status.Owner, status.Group) < 0)
                Disk.Check(fchown(descriptor, -1, status.Group));
            // It may have inherited one.
            fremovexattr(descriptor, Acl);
            byte[] value = new byte[AttributeLimit];
            foreach (string attribute in new[] { Label, Acl })
            {
                long size = (long)getxattr(original, attribute, value, (IntPtr)value.Length);
                if (size > 0)
                    Disk.Check(fsetxattr(descriptor, attribute, value, (IntPtr)size, 0));
            }
            Disk.Check(fchmod(descriptor, status.Mode & AccessBits));
        }

        public void Dispose()
        {
            file.Dispose();
        }

        [DllImport("libc", SetLastError = true)]
        private static extern int fchown(int file, int owner, int group);

        [DllImport("libc", SetLastError = true)]
        private static extern int fchmod(int file, int mode);

        [DllImport("libc")]
        private static extern IntPtr getxattr(string path, string name, [Out] byte[] value, IntPtr size);

        [DllImport("libc", SetLastError = true)]
        private static extern int fsetxattr(int file, string name, byte[] value, IntPtr size, int flags);

        [DllImport("libc")]
        private static extern int fremovexattr(int file, string name);
    }
}
#endif
