using System;
using System.IO;
using System.Linq;
using System.Text;

namespace Winvoke.Files
{
    /// <summary>
    /// A private copy of a file that is being overwritten. It outlasts the worker, so that the next can put it back.
    /// After the content come the stamp and the write's id, which shows that the copy is whole, and is ours.
    /// </summary>
    internal sealed class OldContent : IDisposable
    {
        private const string Suffix = ".old";
        private const int StampSize = sizeof(long) + sizeof(int);

        public readonly Stamp Stamp;

        private readonly TemporaryFile copy;
        private readonly long length;

        private OldContent(TemporaryFile copy, long length, Stamp stamp)
        {
            this.copy = copy;
            this.length = length;
            Stamp = stamp;
        }

        public static OldContent Save(Destination destination, FileStream file, long newLength)
        {
            long length = file.Length;
            Stamp stamp = TargetFile.StampOf(file);
            // Room for this copy, and for the file to grow.
            TemporaryFile copy = destination.CreatePrivate(Suffix, Math.Max(length, newLength));
            try
            {
                InPlace.CopyRange(file, copy.Stream, 0, length);
                byte[] trailer = BitConverter.GetBytes(stamp.Written).Concat(BitConverter.GetBytes(stamp.Flags)).Concat(Mark(destination)).ToArray();
                copy.Stream.Write(trailer, 0, trailer.Length);
                copy.Keep(true);
                return new OldContent(copy, length, stamp);
            }
            catch (Exception error)
            {
                copy.Dispose();
                if (!Failures.IsAboutAFile(error))
                    throw;
                throw new IOException("its old content cannot be saved (" + Failures.Cause(error) + "): make room, or set ansible_remote_tmp to a folder that has some");
            }
        }

        public static bool WasLeft(Destination destination)
        {
            return destination.Find(Suffix) != null;
        }

        /// <summary>Null if there is none. One that is not whole is removed, as its file was never touched.</summary>
        public static OldContent Find(Destination destination)
        {
            string name = destination.Find(Suffix);
            if (name == null)
                return null;
            TemporaryFile copy = TemporaryFile.Open(name);
            try
            {
                copy.Keep(true);
                byte[] mark = Mark(destination);
                long length = copy.Stream.Length - StampSize - mark.Length;
                copy.Stream.Position = Math.Max(length, 0);
                byte[] trailer = new BinaryReader(copy.Stream).ReadBytes(StampSize + mark.Length);
                if (trailer.Skip(StampSize).SequenceEqual(mark))
                    return new OldContent(copy, length, new Stamp { Written = BitConverter.ToInt64(trailer, 0), Flags = BitConverter.ToInt32(trailer, sizeof(long)) });
                copy.Keep(false);
            }
            catch (Exception)
            {
                copy.Dispose();
                throw;
            }
            copy.Dispose();
            return null;
        }

        /// <param name="reason">For the message, should this fail too.</param>
        public void PutBack(FileStream file, string reason)
        {
            try
            {
                if (file.Length > length)
                    file.SetLength(length);
                WriteWhatDiffers(file);
                file.Flush(true);
            }
            catch (Exception error)
            {
                if (!Failures.IsAboutAFile(error))
                    throw;
                throw new IOException(reason + ", and the old content cannot be put back (" + Failures.Cause(error) + "): it is the first "
                    + length + " bytes of '" + copy.Name + "'");
            }
            TargetFile.StampRestored(file, Stamp);
            Forget();
        }

        /// <summary>Has the copy go with this object.</summary>
        public void Forget()
        {
            copy.Keep(false);
        }

        public void Dispose()
        {
            copy.Dispose();
        }

        private static byte[] Mark(Destination destination)
        {
            return Encoding.ASCII.GetBytes(destination.Id);
        }

        // Where a file is sparse or compressed, or its disk copies on write, even the same bytes need room.
        private void WriteWhatDiffers(FileStream file)
        {
            BinaryReader saved = new BinaryReader(copy.Stream), present = new BinaryReader(file);
            copy.Stream.Position = 0;
            for (long offset = 0; offset < length; offset += Reading.BufferSize)
            {
                byte[] wanted = saved.ReadBytes((int)Math.Min(length - offset, Reading.BufferSize));
                file.Position = offset;
                byte[] found = present.ReadBytes(wanted.Length);
                int same = 0;
                while (same < found.Length && found[same] == wanted[same])
                    same++;
                file.Position = offset + same;
                file.Write(wanted, same, wanted.Length - same);
            }
        }
    }
}
