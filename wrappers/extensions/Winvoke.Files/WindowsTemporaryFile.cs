#if WINDOWS
using System;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using Ansible._Files;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Files
{
    /// <summary>A file that is marked for deletion, so that it goes with its handle unless it is kept.</summary>
    internal sealed class TemporaryFile : IDisposable
    {
        private const uint DeleteRight = 0x10000, Access = Disk.GenericRead | Disk.GenericWrite | DeleteRight;
        private const int FileRenameInfo = 3, FileDispositionInfo = 4;

        public readonly string Name;
        public readonly FileStream Stream;

        private readonly SafeFileHandle handle;
        // A share may refuse to write to a marked file, so there it is marked only at the end.
        private readonly bool onShare;
        private bool kept;

        private TemporaryFile(string name, SafeFileHandle handle)
        {
            Name = name;
            this.handle = handle;
            try
            {
                onShare = Disk.IsOnAShare(name, handle);
                Keep(false);
                Stream = new FileStream(handle, FileAccess.ReadWrite, 1);
            }
            catch (Exception)
            {
                handle.Dispose();
                Disk.Delete(name);
                throw;
            }
        }

        /// <summary>With the permissions of any new file there.</summary>
        public static TemporaryFile Create(string name)
        {
            return Open(name, FileMode.CreateNew);
        }

        /// <param name="target">If it is encrypted, so is this file.</param>
        public static TemporaryFile CreatePrivate(string name, string target)
        {
            Disk.Attributes found;
            FileAttributes encryption = Disk.TryGetAttributes(target, out found) ? found.Flags & FileAttributes.Encrypted : 0;
            return new TemporaryFile(name, Disk.CreatePrivate(name, Access, encryption));
        }

        /// <summary>Takes over a file that was kept.</summary>
        public static TemporaryFile Open(string name)
        {
            return Contention.Outlast(() => Open(name, FileMode.Open));
        }

        /// <summary>Whether it outlasts this object and the process.</summary>
        public void Keep(bool keep)
        {
            Disk.Check(onShare || TryMark(!keep));
            kept = keep;
        }

        /// <summary>False if the new name is taken.</summary>
        public bool TryMove(string target)
        {
            // FILE_RENAME_INFO: ReplaceIfExists and RootDirectory take a pointer's room each.
            byte[] name = Encoding.Unicode.GetBytes(target);
            byte[] rename = new byte[2 * IntPtr.Size + sizeof(int) + name.Length + sizeof(char)];
            BitConverter.GetBytes(name.Length).CopyTo(rename, 2 * IntPtr.Size);
            name.CopyTo(rename, 2 * IntPtr.Size + sizeof(int));

            bool moved = false;
            Keep(true);
            try
            {
                return moved = SetFileInformationByHandle(handle, FileRenameInfo, rename, rename.Length) || Disk.FalseIfTaken();
            }
            finally
            {
                if (!moved)
                    Keep(false);
            }
        }

        public void Dispose()
        {
            if (onShare && !kept)
                TryMark(true);
            Stream.Dispose();
        }

        private static TemporaryFile Open(string name, FileMode mode)
        {
            SafeFileHandle handle = Disk.CreateFileW(name, Access, FileShare.None, IntPtr.Zero, mode, 0, IntPtr.Zero);
            Disk.Check(!handle.IsInvalid);
            return new TemporaryFile(name, handle);
        }

        // Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back.
        private bool TryMark(bool delete)
        {
            return SetFileInformationByHandle(handle, FileDispositionInfo, BitConverter.GetBytes(delete), 1);
        }

        [DllImport("kernel32.dll", SetLastError = true)]
        public static extern bool SetFileInformationByHandle(SafeFileHandle file, int kind, byte[] information, int size);
    }
}
#endif
