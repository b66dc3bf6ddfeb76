#if UNIX
using System;
using System.ComponentModel;
using System.IO;
using System.Runtime.InteropServices;

namespace Ansible._Files
{
    /// <summary>Files on Linux.</summary>
    public static class Disk
    {
        public const int CurrentFolder = -100;
        public const int OwnerOnly = 0x180;

        private const int NoEntry = 2, NotAFolder = 20;
        private const int TypeMask = 0xF000, RegularFile = 0x8000, Folder = 0x4000;
        private const uint BasicFields = 0x7FF;

        public static string KindOf(string path, out long size)
        {
            size = 0;
            Status status;
            if (!TryGetStatus(path, out status))
                return "missing";
            if ((status.Mode & TypeMask) == Folder)
                return "folder";
            // Opening a pipe would wait for ever.
            if ((status.Mode & TypeMask) != RegularFile)
                throw new IOException("it is a device, a pipe or a socket");
            size = status.Size;
            return "file";
        }

        /// <summary>The absolute form of a path or, for a link, of its target.</summary>
        public static string FinalPath(string path)
        {
            IntPtr resolved = realpath(path, IntPtr.Zero);
            string final = Marshal.PtrToStringUTF8(resolved);
            Marshal.FreeHGlobal(resolved);
            return final ?? Path.GetFullPath(path);
        }

        public static FileStream OpenToRead(string path)
        {
            long size;
            if (KindOf(path, out size) == "folder")
                throw new IOException("it is a folder");
            return new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, 0);
        }

        public static void CreateFolder(string path)
        {
            Directory.CreateDirectory(path);
        }

        /// <summary>The mode also masks whatever the folder's default ACL grants.</summary>
        public static FileStream Create(string path, int mode)
        {
            return new FileStream(path, new FileStreamOptions { Mode = FileMode.CreateNew, Access = FileAccess.ReadWrite, BufferSize = 0, UnixCreateMode = (UnixFileMode)mode });
        }

        public static void Copy(string from, string to, bool overwrite)
        {
            File.Copy(from, to, overwrite);
        }

        /// <summary>False if the new name is taken.</summary>
        public static bool TryMove(string from, string to)
        {
            if (File.Exists(to))
                return false;
            Check(rename(from, to));
            return true;
        }

        public static bool IsLink(string path)
        {
            return new FileInfo(path).LinkTarget != null;
        }

        /// <summary>How many bytes this user may still write there, or 0 if that is unknown.</summary>
        public static long Room(string folder)
        {
            try
            {
                return new DriveInfo(folder).AvailableFreeSpace;
            }
            catch (SystemException)
            {
                return 0;
            }
        }

        public static void Check(int result)
        {
            if (result < 0)
                throw new Win32Exception();
        }

        /// <summary>As far as it can.</summary>
        public static void Delete(string path)
        {
            unlink(path);
        }

        public static bool TryGetStatus(string path, out Status status)
        {
            if (statx(CurrentFolder, path, 0, BasicFields, out status) == 0)
                return true;
            int error = Marshal.GetLastWin32Error();
            if (error != NoEntry && error != NotAFolder)
                throw new Win32Exception(error);
            return false;
        }

        // Unlike that of stat, the layout of statx is the same on every processor.
        [StructLayout(LayoutKind.Explicit, Size = 256)]
        public struct Status
        {
            [FieldOffset(20)] public int Owner;
            [FieldOffset(24)] public int Group;
            [FieldOffset(28)] public ushort Mode;
            [FieldOffset(40)] public long Size;
        }

        [DllImport("libc", SetLastError = true)]
        private static extern int statx(int folder, string path, int flags, uint fields, out Status status);

        [DllImport("libc")]
        private static extern IntPtr realpath(string path, IntPtr buffer);

        [DllImport("libc", SetLastError = true)]
        private static extern int rename(string from, string to);

        [DllImport("libc")]
        private static extern int unlink(string path);
    }
}
#endif
