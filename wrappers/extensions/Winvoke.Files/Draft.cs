using System;
using System.IO;
using System.Security.Cryptography;
using System.Threading.Tasks;
using Ansible._Files;

namespace Winvoke.Files
{
    /// <summary>Content on its way to its destination. Unless finished or parked, it vanishes with this object or the process.</summary>
    internal sealed class Draft : IDisposable
    {
        /// <summary>Such a draft becomes the file, and so has that file's permissions from the start.</summary>
        public const string ForNewFile = ".tmp";
        // Such a draft is private, and is copied into the file.
        private const string ForOldFile = ".new";

        public readonly Destination Destination;

        private readonly TemporaryFile file;
        // Null if an earlier worker wrote the beginning.
        private readonly SHA1 hash;
        private Task appending;

        /// <param name="offset">How much an earlier worker has parked.</param>
        /// <param name="size">Of the whole content.</param>
        public Draft(Destination destination, long offset, long size)
        {
            Destination = destination;
            long oldSize;
            if (offset > 0)
            {
                string parked = FindParked(destination);
                if (parked == null)
                    throw new IOException("its temporary file has gone: run the task again");
                file = TemporaryFile.Open(parked);
                file.Stream.Position = offset;
                return;
            }
            if (destination.Exists(out oldSize))
                file = destination.CreatePrivate(ForOldFile, size + Math.Max(size - oldSize, 0));
            else
                file = TemporaryFile.Create(destination.NameBeside(ForNewFile));
            hash = SHA1.Create();
        }

        /// <summary>Removes a draft that an earlier worker left.</summary>
        public static void Discard(Destination destination)
        {
            string name = FindParked(destination);
            if (name != null)
                Disk.Delete(name);
        }

        /// <summary>Writes while the next bytes travel. The next call reports a failure.</summary>
        public void StartAppending(ArraySegment<byte> bytes)
        {
            Settle();
            appending = Task.Factory.StartNew(() => Append(bytes), TaskCreationOptions.LongRunning);
        }

        /// <summary>Leaves the draft on the disk for the next worker.</summary>
        public void Park()
        {
            Settle();
            file.Keep(true);
        }

        /// <summary>Verifies the draft and gives it to the destination. Returns the backup's path if it made one.</summary>
        public string Finish(ArraySegment<byte> lastBytes, string checksum, Stamp? source, bool backup)
        {
            Settle();
            Append(lastBytes);
            if (Checksum() != checksum)
                throw new IOException("its checksum changed on the way");
            if (file.Name.EndsWith(ForNewFile, StringComparison.Ordinal))
            {
                if (source != null)
                    TargetFile.StampWritten(file.Stream, TargetFile.StampOf(file.Stream), source);
                // Another host may have made the same file on a share meanwhile.
                if (file.TryMove(Destination.Target))
                    return null;
            }
            return Destination.Overwrite(file.Stream, source, backup);
        }

        public void Dispose()
        {
            if (appending != null)
                Task.WaitAny(appending);
            using (hash)
                file.Dispose();
        }

        private static string FindParked(Destination destination)
        {
            return destination.Find(ForOldFile) ?? destination.Find(ForNewFile);
        }

        private void Append(ArraySegment<byte> bytes)
        {
            if (hash != null)
                hash.TransformBlock(bytes.Array, bytes.Offset, bytes.Count, null, 0);
            file.Stream.Write(bytes.Array, bytes.Offset, bytes.Count);
            file.Stream.Flush();
        }

        private void Settle()
        {
            if (appending != null)
                appending.GetAwaiter().GetResult();
        }

        private string Checksum()
        {
            if (hash != null)
                return Reading.Finish(hash);
            file.Stream.Position = 0;
            return Reading.Checksum(file.Stream, long.MaxValue);
        }
    }
}
