using System;
using System.IO;

namespace Winvoke.Files
{
    /// <summary>Changes a file's content and leaves it the same file, with its links, permissions and streams.</summary>
    internal static class InPlace
    {
        /// <summary>Fails now if the target could not be opened later.</summary>
        public static void Probe(Destination destination)
        {
            Contention.Outlast(() => TargetFile.Open(destination.Target)).Dispose();
        }

        /// <param name="source">Of the file that the content comes from, if the target is to take it.</param>
        public static void Write(Destination destination, Stream content, Stamp? source)
        {
            long length = content.Length;
            using (FileStream file = OpenLocked(destination, length))
            using (OldContent old = OldContent.Save(destination, file, length))
            {
                try
                {
                    Replace(file, content, length);
                }
                catch (Exception error)
                {
                    old.PutBack(file, Failures.Cause(error));
                    throw;
                }
                TargetFile.StampWritten(file, old.Stamp, source);
                old.Forget();
            }
        }

        /// <summary>Undoes a write that its worker did not live to finish.</summary>
        public static void Undo(Destination destination)
        {
            if (!OldContent.WasLeft(destination))
                return;
            // The lock comes first: that worker may only have been out of reach, and still be writing.
            using (FileStream file = destination.Exists() ? OpenLocked(destination, 0) : null)
            using (OldContent old = OldContent.Find(destination))
            {
                if (old != null && file != null)
                    old.PutBack(file, "a write was cut off");
                else if (old != null)
                    old.Forget();
            }
        }

        // The lock finds another program's before any byte changes, and keeps two writers apart.
        private static FileStream OpenLocked(Destination destination, long length)
        {
            return Contention.Outlast(() =>
            {
                FileStream file = TargetFile.Open(destination.Target);
                try
                {
                    file.Lock(0, Math.Max(Math.Max(file.Length, length), 1));
                }
                catch (IOException error)
                {
                    // Any other failure says that the file system has no locks.
                    if (Contention.Explains(error))
                    {
                        file.Dispose();
                        throw;
                    }
                }
                return file;
            });
        }

        private static void Replace(FileStream file, Stream content, long length)
        {
            // Always a byte shorter, as only that makes Windows refuse a file that a program has mapped.
            long overlap = Math.Max(Math.Min(file.Length - 1, length), 0);
            Contention.Outlast(() => file.SetLength(overlap));
            // The end goes first, so that a full disk shows while the old bytes are still there.
            CopyRange(content, file, overlap, length);
            CopyRange(content, file, 0, overlap);
            file.Flush(true);
        }

        public static void CopyRange(Stream from, Stream to, long start, long end)
        {
            from.Position = to.Position = start;
            byte[] buffer = new byte[Math.Min(end - start, Reading.BufferSize)];
            for (int count; start < end; start += count)
            {
                count = from.Read(buffer, 0, (int)Math.Min(end - start, buffer.Length));
                if (count == 0)
                    throw new IOException("a file became shorter while it was being read");
                to.Write(buffer, 0, count);
            }
            to.Flush();
        }
    }
}
