#if UNIX
using System;
using System.ComponentModel;
using System.IO;
using System.Runtime.InteropServices;
using Ansible._Files;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Files
{
    /// <summary>Opens and stamps a file that is written in place.</summary>
    internal static class TargetFile
    {
        // O_RDWR and O_CLOEXEC. FileStream would also ask for a flock, which any .NET program's open file denies.
        private const int ReadWrite = 0x2 | 0x80000, Create = 0x40;
        private const int Everyone = 0x1B6, OwnerMayWrite = 0x80, AllModeBits = 0xFFF;
        private const int AccessDenied = 13;

        /// <summary>Also one that its owner made read-only. A link that leads nowhere gets its target.</summary>
        public static FileStream Open(string path)
        {
            Disk.Status status;
            bool exists = Disk.TryGetStatus(path, out status);
            int descriptor = open(path, exists ? ReadWrite : ReadWrite | Create, Everyone);
            int error = Marshal.GetLastWin32Error(), mode = status.Mode & AllModeBits;
            if (descriptor < 0 && error == AccessDenied && exists && (mode & OwnerMayWrite) == 0 && chmod(path, mode | OwnerMayWrite) == 0)
            {
                descriptor = open(path, ReadWrite, 0);
                error = Marshal.GetLastWin32Error();
                chmod(path, mode);
            }
            if (descriptor < 0)
                throw new Win32Exception(error);
            return new FileStream(new SafeFileHandle((IntPtr)descriptor, true), FileAccess.ReadWrite, 0);
        }

        public static Stamp StampOf(FileStream file)
        {
            return new Stamp { Written = File.GetLastWriteTimeUtc(file.SafeFileHandle).ToFileTimeUtc(), Flags = (int)File.GetUnixFileMode(file.SafeFileHandle) };
        }

        /// <summary>A write clears the set-user and set-group bits, unless root makes it.</summary>
        public static void StampWritten(FileStream file, Stamp before, Stamp? source)
        {
            Stamp now = StampOf(file);
            try
            {
                if (now.Flags != before.Flags)
                    File.SetUnixFileMode(file.SafeFileHandle, (UnixFileMode)before.Flags);
                if (source != null)
                    File.SetLastWriteTimeUtc(file.SafeFileHandle, DateTime.FromFileTimeUtc(source.Value.Written));
            }
            catch (SystemException)
            {
                // Only the owner may do either.
            }
        }

        public static void StampRestored(FileStream file, Stamp before)
        {
            StampWritten(file, before, before);
        }

        [DllImport("libc", SetLastError = true)]
        private static extern int open(string path, int flags, int mode);

        [DllImport("libc")]
        private static extern int chmod(string path, int mode);
    }
}
#endif
