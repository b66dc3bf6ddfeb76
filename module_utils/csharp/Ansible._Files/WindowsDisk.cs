#if WINDOWS
using System;
using System.ComponentModel;
using System.IO;
using System.Runtime.InteropServices;
using System.Security.Principal;
using System.Text;
using Microsoft.Win32.SafeHandles;

namespace Ansible._Files
{
    /// <summary>Files by paths of any length, which .NET Framework's classes may refuse.</summary>
    public static class Disk
    {
        public const int FileNotFound = 2, PathNotFound = 3, AccessDenied = 5, SharingViolation = 32;
        public const uint GenericRead = 0x80000000, GenericWrite = 0x40000000;
        public const FileShare ShareAll = FileShare.ReadWrite | FileShare.Delete;

        private const int FileExists = 80, AlreadyExists = 183;
        private const uint BackupSemantics = 0x02000000, SequentialScan = 0x08000000;
        private const string Prefix = @"\\?\";
        private const int UsualLength = 512;

        public static string KindOf(string path, out long size)
        {
            size = 0;
            Attributes found;
            if (!TryGetAttributes(FinalPath(path), out found))
                return "missing";
            // A link that is still one here leads nowhere.
            if ((found.Flags & FileAttributes.ReparsePoint) != 0 && Follow(Extended(path)) == null)
                return "missing";
            if ((found.Flags & FileAttributes.Directory) != 0)
                return "folder";
            size = (long)found.SizeHigh << 32 | found.SizeLow;
            return "file";
        }

        /// <summary>The extended form of a path or, for a link, of its target.</summary>
        public static string FinalPath(string path)
        {
            path = Extended(path);
            Attributes found;
            bool link = TryGetAttributes(path, out found) && (found.Flags & FileAttributes.ReparsePoint) != 0;
            return link ? Follow(path) ?? path : path;
        }

        public static FileStream OpenToRead(string path)
        {
            SafeFileHandle handle = CreateFileW(Extended(path), GenericRead, ShareAll, IntPtr.Zero, FileMode.Open, SequentialScan, IntPtr.Zero);
            if (!handle.IsInvalid)
                return new FileStream(handle, FileAccess.Read, 1);
            int error = Marshal.GetLastWin32Error();
            long size;
            if (KindOf(path, out size) == "folder")
                throw new IOException("it is a folder");
            throw new Win32Exception(error);
        }

        public static void CreateFolder(string path)
        {
            long size;
            string kind = KindOf(path, out size);
            if (kind == "file")
                throw new IOException("a file is in the way of the folder");
            if (kind == "folder")
                return;
            path = Extended(path).TrimEnd('\\');
            int parentEnd = path.LastIndexOf('\\');
            if (parentEnd < Prefix.Length)
                throw new Win32Exception(PathNotFound);
            if (TryCreateFolder(path))
                return;
            CreateFolder(path.Substring(0, parentEnd + (path[parentEnd - 1] == ':' ? 1 : 0)));
            if (!TryCreateFolder(path))
                throw new Win32Exception(PathNotFound);
        }

        /// <summary>A new file that inherits no access rule, and is this user's alone.</summary>
        public static SafeFileHandle CreatePrivate(string path, uint access, FileAttributes attributes)
        {
            string rules;
            // S-1-3-4 is the file's owner: on a share, the user may be known by another account.
            using (WindowsIdentity identity = WindowsIdentity.GetCurrent())
                rules = "D:P(A;;FA;;;" + identity.User.Value + ")(A;;FA;;;S-1-3-4)";
            SecurityAttributes security = new SecurityAttributes { Size = Marshal.SizeOf(typeof(SecurityAttributes)) };
            path = Extended(path);
            Check(ConvertStringSecurityDescriptorToSecurityDescriptorW(rules, 1, out security.Descriptor, IntPtr.Zero));
            try
            {
                SafeFileHandle file = CreateFileW(path, access, FileShare.None, ref security, FileMode.CreateNew, (uint)attributes, IntPtr.Zero);
                Check(!file.IsInvalid);
                return file;
            }
            finally
            {
                // It calls LocalFree.
                Marshal.FreeHGlobal(security.Descriptor);
            }
        }

        public static void Copy(string from, string to, bool overwrite)
        {
            Check(CopyFileW(Extended(from), Extended(to), !overwrite));
        }

        /// <summary>False if the new name is taken.</summary>
        public static bool TryMove(string from, string to)
        {
            return MoveFileW(Extended(from), Extended(to)) || FalseIfTaken();
        }

        public static bool FalseIfTaken()
        {
            int error = Marshal.GetLastWin32Error();
            if (error != FileExists && error != AlreadyExists)
                throw new Win32Exception(error);
            return false;
        }

        public static bool IsLink(string path)
        {
            return !string.Equals(FinalPath(path), Extended(path), StringComparison.OrdinalIgnoreCase);
        }

        /// <summary>How many bytes this user may still write there, or 0 if that is unknown.</summary>
        public static long Room(string folder)
        {
            long room;
            return GetDiskFreeSpaceExW(Extended(folder).TrimEnd('\\') + '\\', out room, IntPtr.Zero, IntPtr.Zero) ? room : 0;
        }

        /// <summary>As far as it can.</summary>
        public static void Delete(string path)
        {
            SetFileAttributesW(Extended(path), FileAttributes.Normal);
            DeleteFileW(Extended(path));
        }

        public static bool TryGetAttributes(string extendedPath, out Attributes found)
        {
            return GetFileAttributesExW(extendedPath, 0, out found) || FalseIfMissing();
        }

        /// <summary>Also by way of a mapped drive or a link.</summary>
        public static bool IsOnAShare(string extendedPath, SafeFileHandle file)
        {
            try
            {
                extendedPath = PathOf(file);
            }
            catch (Win32Exception)
            {
                // Some drivers cannot tell.
            }
            return extendedPath.StartsWith(Prefix + @"UNC\", StringComparison.OrdinalIgnoreCase);
        }

        public static void Check(bool succeeded)
        {
            if (!succeeded)
                throw new Win32Exception();
        }

        private static bool TryCreateFolder(string path)
        {
            return CreateDirectoryW(path, IntPtr.Zero) || Marshal.GetLastWin32Error() == AlreadyExists || FalseIfMissing();
        }

        private static bool FalseIfMissing()
        {
            int error = Marshal.GetLastWin32Error();
            if (error != FileNotFound && error != PathNotFound)
                throw new Win32Exception(error);
            return false;
        }

        // Null if the link leads nowhere.
        private static string Follow(string link)
        {
            using (SafeFileHandle handle = CreateFileW(link, 0, ShareAll, IntPtr.Zero, FileMode.Open, BackupSemantics, IntPtr.Zero))
            {
                if (handle.IsInvalid && !FalseIfMissing())
                    return null;
                return PathOf(handle);
            }
        }

        private static string PathOf(SafeFileHandle file)
        {
            return Text(buffer => GetFinalPathNameByHandleW(file, buffer, buffer.Capacity, 0));
        }

        internal static string Extended(string path)
        {
            if (path.StartsWith(Prefix, StringComparison.Ordinal))
                return path;
            string full = Text(buffer => GetFullPathNameW(path, buffer.Capacity, buffer, IntPtr.Zero));
            if (full.StartsWith(@"\\.\", StringComparison.Ordinal) || full.StartsWith(Prefix, StringComparison.Ordinal))
            {
                if (full.IndexOf('\\', Prefix.Length) < 0)
                    throw new IOException("it is a device");
                return Prefix + full.Substring(Prefix.Length);
            }
            return Prefix + (full.StartsWith(@"\\", StringComparison.Ordinal) ? "UNC" + full.Substring(1) : full);
        }

        // For functions that return the room they need when given too little.
        private static string Text(Func<StringBuilder, int> fill)
        {
            for (int room = UsualLength; ;)
            {
                StringBuilder buffer = new StringBuilder(room);
                int length = fill(buffer);
                Check(length > 0);
                if (length < room)
                    return buffer.ToString();
                room = length + 1;
            }
        }

        // WIN32_FILE_ATTRIBUTE_DATA
        [StructLayout(LayoutKind.Sequential, Pack = 4)]
        public struct Attributes
        {
            public FileAttributes Flags;
            public long Created, Accessed, Written;
            public uint SizeHigh, SizeLow;
        }

        [StructLayout(LayoutKind.Sequential)]
        private struct SecurityAttributes
        {
            public int Size;
            public IntPtr Descriptor;
            public int Inheritable;
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        public static extern SafeFileHandle CreateFileW(
            string name, uint access, FileShare share, IntPtr security, FileMode disposition, uint flags, IntPtr template);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        public static extern bool SetFileAttributesW(string name, FileAttributes attributes);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool GetFileAttributesExW(string name, int level, out Attributes attributes);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern int GetFullPathNameW(string name, int size, StringBuilder buffer, IntPtr filePart);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern int GetFinalPathNameByHandleW(SafeFileHandle file, StringBuilder buffer, int size, int flags);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool CreateDirectoryW(string name, IntPtr security);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool CopyFileW(string from, string to, bool failIfExists);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern SafeFileHandle CreateFileW(
            string name, uint access, FileShare share, ref SecurityAttributes security, FileMode disposition, uint flags, IntPtr template);

        [DllImport("advapi32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool ConvertStringSecurityDescriptorToSecurityDescriptorW(string rules, int revision, out IntPtr descriptor, IntPtr size);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool MoveFileW(string from, string to);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        private static extern bool GetDiskFreeSpaceExW(string folder, out long room, IntPtr total, IntPtr free);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        private static extern bool DeleteFileW(string name);
    }
}
#endif
