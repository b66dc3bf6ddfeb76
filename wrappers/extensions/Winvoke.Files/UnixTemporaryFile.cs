#if UNIX
using System;
using System.IO;
using System.Runtime.InteropServices;
using Ansible._Files;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Files
{
    /// <summary>A file that has no name until it is kept, where the file system allows that.</summary>
    internal sealed class TemporaryFile : IDisposable
    {
        // O_RDWR, O_CLOEXEC and O_TMPFILE, whose O_DIRECTORY depends on the processor.
        private static readonly int Nameless = 0x2 | 0x80000 | 0x400000 | (RuntimeInformation.ProcessArchitecture == Architecture.X64 ? 0x10000 : 0x4000);
        private const int FollowLink = 0x400;
        private const int Everyone = 0x1B6;

        public readonly string Name;
        public readonly FileStream Stream;

        private bool named;
        private bool kept;

        private TemporaryFile(string name, FileStream stream, bool named)
        {
            Name = name;
            Stream = stream;
            this.named = named;
        }

        /// <summary>With the permissions of any new file there.</summary>
        public static TemporaryFile Create(string name)
        {
            return Create(name, Everyone);
        }

        /// <param name="target">Matters only on Windows.</param>
        public static TemporaryFile CreatePrivate(string name, string target)
        {
            return Create(name, Disk.OwnerOnly);
        }

        /// <summary>Takes over a file that was kept.</summary>
        public static TemporaryFile Open(string name)
        {
            return new TemporaryFile(name, new FileStream(name, FileMode.Open, FileAccess.ReadWrite, FileShare.ReadWrite, 0), true);
        }

        /// <summary>Whether it outlasts this object and the process.</summary>
        public void Keep(bool keep)
        {
            if (keep)
                GiveName();
            kept = keep;
        }

        /// <summary>False if the new name is taken.</summary>
        public bool TryMove(string target)
        {
            GiveName();
            return kept = Disk.TryMove(Name, target);
        }

        public void Dispose()
        {
            if (named && !kept)
                Disk.Delete(Name);
            Stream.Dispose();
        }

        private static TemporaryFile Create(string name, int mode)
        {
            int descriptor = open(Path.GetDirectoryName(name), Nameless, mode);
            if (descriptor < 0)
                return new TemporaryFile(name, Disk.Create(name, mode), true);
            return new TemporaryFile(name, new FileStream(new SafeFileHandle((IntPtr)descriptor, true), FileAccess.ReadWrite, 0), false);
        }

        private void GiveName()
        {
            if (!named)
                Disk.Check(linkat(Disk.CurrentFolder, "/proc/self/fd/" + Stream.SafeFileHandle.DangerousGetHandle(), Disk.CurrentFolder, Name, FollowLink));
            named = true;
        }

        [DllImport("libc")]
        private static extern int open(string path, int flags, int mode);

        [DllImport("libc", SetLastError = true)]
        private static extern int linkat(int fromFolder, string from, int toFolder, string to, int flags);
    }
}
#endif
