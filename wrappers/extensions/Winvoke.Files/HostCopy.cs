using System.IO;
using Ansible._Files;

namespace Winvoke.Files
{
    /// <summary>Copies one of the host's own files.</summary>
    internal static class HostCopy
    {
        /// <summary>Returns the backup's path if it made one.</summary>
        public static string Run(string source, Destination destination, bool backup)
        {
            using (FileStream file = Disk.OpenToRead(source))
            {
                if (!destination.Exists() && TryCreate(source, destination))
                    return null;
                return destination.Overwrite(file.Length > 0 ? file : Buffered(file), TargetFile.StampOf(file), backup);
            }
        }

        // The system's copy brings streams and attributes along. False if the name has been taken meanwhile.
        private static bool TryCreate(string source, Destination destination)
        {
            string draft = destination.NameBeside(Draft.ForNewFile);
            bool moved = false;
            try
            {
                Disk.Copy(source, draft, false);
                return moved = Contention.Outlast(() => Disk.TryMove(draft, destination.Target));
            }
            finally
            {
                if (!moved)
                    Disk.Delete(draft);
            }
        }

        // Files under /proc have content but no length.
        private static Stream Buffered(FileStream file)
        {
            MemoryStream content = new MemoryStream();
            file.CopyTo(content);
            return content;
        }
    }
}
