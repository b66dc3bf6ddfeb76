#if WINDOWS
using System;
using System.IO;
using System.Runtime.InteropServices;
using Ansible._Files;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Files
{
    /// <summary>Opens and stamps a file that is written in place.</summary>
    internal static class TargetFile
    {
        // FILE_BASIC_INFO, in which zero leaves a field as it is.
        private const int FileBasicInfo = 0, BasicSize = 40, WrittenAt = 16, FlagsAt = 32;
        private const int Copied = (int)(FileAttributes.ReadOnly | FileAttributes.Hidden | FileAttributes.System | FileAttributes.NotContentIndexed);

        /// <summary>Also one that is read-only or hidden. A link that leads nowhere gets its target.</summary>
        public static FileStream Open(string path)
        {
            Disk.Attributes found;
            bool readOnly = Disk.TryGetAttributes(path, out found) && (found.Flags & FileAttributes.ReadOnly) != 0;
            // The attribute matters only while opening. Normal counts only if no other is left.
            if (readOnly)
                Disk.Check(Disk.SetFileAttributesW(path, found.Flags & ~FileAttributes.ReadOnly | FileAttributes.Normal));
            try
            {
                // Alone if possible, so that no program opens it half-written.
                SafeFileHandle handle = Open(path, FileShare.None);
                if (handle.IsInvalid && Marshal.GetLastWin32Error() == Disk.SharingViolation)
                    handle = Open(path, Disk.ShareAll);
                Disk.Check(!handle.IsInvalid);
                return new FileStream(handle, FileAccess.ReadWrite, 1);
            }
            finally
            {
                if (readOnly)
                    Disk.SetFileAttributesW(path, found.Flags);
            }
        }

        public static Stamp StampOf(FileStream file)
        {
            byte[] basic = new byte[BasicSize];
            Disk.Check(GetFileInformationByHandleEx(file.SafeFileHandle, FileBasicInfo, basic, basic.Length));
            return new Stamp { Written = BitConverter.ToInt64(basic, WrittenAt), Flags = BitConverter.ToInt32(basic, FlagsAt) };
        }

        /// <summary>The file gets its source's time and any attributes, as from CopyFile.</summary>
        public static void StampWritten(FileStream file, Stamp before, Stamp? source)
        {
            if (source == null)
                return;
            int flags = source.Value.Flags == 0 ? before.Flags : before.Flags & ~Copied | source.Value.Flags & Copied;
            Set(file, source.Value.Written, flags & ~(int)FileAttributes.Normal | (int)FileAttributes.Archive);
        }

        public static void StampRestored(FileStream file, Stamp before)
        {
            Set(file, before.Written, before.Flags);
        }

        // CREATE_ALWAYS would drop the file's streams, and refuses a hidden one.
        private static SafeFileHandle Open(string path, FileShare share)
        {
            return Disk.CreateFileW(path, Disk.GenericRead | Disk.GenericWrite, share, IntPtr.Zero, FileMode.OpenOrCreate, 0, IntPtr.Zero);
        }

        // The content is right by now, so a file system that refuses this does not fail the copy.
        private static void Set(FileStream file, long written, int flags)
        {
            byte[] basic = new byte[BasicSize];
            BitConverter.GetBytes(written).CopyTo(basic, WrittenAt);
            BitConverter.GetBytes(flags).CopyTo(basic, FlagsAt);
            TemporaryFile.SetFileInformationByHandle(file.SafeFileHandle, FileBasicInfo, basic, basic.Length);
        }

        [DllImport("kernel32.dll", SetLastError = true)]
        private static extern bool GetFileInformationByHandleEx(SafeFileHandle file, int kind, [Out] byte[] information, int size);
    }
}
#endif
