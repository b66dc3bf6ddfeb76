using System;
using System.Collections.Generic;
using System.IO;
using System.Security.Cryptography;
using Ansible._Files;

namespace Winvoke.Files
{
    /// <summary>Describes and reads files. Nothing is kept between requests, so any worker can go on.</summary>
    internal static class Reading
    {
        // Files under /proc have content but no length.
        private const long UnsizedLimit = 16 * 1024 * 1024;
        // Below the size that goes to the large object heap.
        public const int BufferSize = 80 * 1024;

        public static Dictionary<string, object> Inspect(string path, Dictionary<string, object> query)
        {
            long size;
            string kind = Disk.KindOf(path, out size);
            object wanted = query["only_if_size"];
            if (kind == "file" && (bool)query["checksum"] && (wanted == null || Convert.ToInt64(wanted) == size))
                return Announce(path);
            return new Dictionary<string, object> { { "path", path }, { "kind", kind }, { "size", size } };
        }

        /// <summary>A file's size and checksum as of now. What is appended later does not count.</summary>
        public static Dictionary<string, object> Announce(string path)
        {
            using (FileStream file = Disk.OpenToRead(path))
            {
                string checksum = Checksum(file, file.Length > 0 ? file.Length : UnsizedLimit);
                return new Dictionary<string, object> { { "path", path }, { "kind", "file" }, { "size", file.Position }, { "checksum", checksum } };
            }
        }

        public static ArraySegment<byte> Read(string path, long offset, int length)
        {
            using (FileStream file = Disk.OpenToRead(path))
            {
                byte[] bytes = new byte[file.Length > 0 ? Math.Min(length, file.Length) : length];
                file.Position = offset;
                int filled = 0;
                for (int count; filled < bytes.Length && (count = file.Read(bytes, filled, bytes.Length - filled)) > 0;)
                    filled += count;
                return new ArraySegment<byte>(bytes, 0, filled);
            }
        }

        public static string Checksum(Stream stream, long limit)
        {
            using (SHA1 hash = SHA1.Create())
            {
                byte[] buffer = new byte[Math.Min(limit, BufferSize)];
                for (int count; limit > 0 && (count = stream.Read(buffer, 0, (int)Math.Min(limit, buffer.Length))) > 0; limit -= count)
                    hash.TransformBlock(buffer, 0, count, null, 0);
                return Finish(hash);
            }
        }

        public static string Finish(SHA1 hash)
        {
            hash.TransformFinalBlock(new byte[0], 0, 0);
            return BitConverter.ToString(hash.Hash).Replace("-", "").ToLowerInvariant();
        }
    }
}
