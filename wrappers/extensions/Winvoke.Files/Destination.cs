using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using Ansible._Files;

namespace Winvoke.Files
{
    /// <summary>A file that is to be written, and the other files that this takes.</summary>
    internal sealed class Destination
    {
        /// <summary>The controller's name for this write. Other users of the host cannot learn it.</summary>
        public readonly string Id;
        /// <summary>The file itself, if the path is a link.</summary>
        public readonly string Target;

        private readonly string path;
        private readonly string folder;
        private readonly string remoteTemp;

        public Destination(string path, string id, string remoteTemp)
        {
            Id = id;
            this.path = path;
            this.remoteTemp = remoteTemp;
            Target = Disk.FinalPath(path);
            folder = Target.Substring(0, Target.LastIndexOf(Path.DirectorySeparatorChar) + 1);
        }

        public bool Exists(out long size)
        {
            string kind = Disk.KindOf(path, out size);
            if (kind == "folder")
                throw new IOException("it is a folder");
            return kind == "file";
        }

        public bool Exists()
        {
            long size;
            return Exists(out size);
        }

        public string NameBeside(string suffix)
        {
            return Name(folder, suffix);
        }

        /// <summary>Beside the target if the user may create a file there and the disk has this much room.</summary>
        public TemporaryFile CreatePrivate(string suffix, long room)
        {
            Exception last = null;
            foreach (string place in Places().Where(one => Disk.Room(one) >= room).Concat(Places()))
            {
                try
                {
                    return TemporaryFile.CreatePrivate(Name(place, suffix), Target);
                }
                catch (Exception error)
                {
                    if (!Failures.IsAboutAFile(error))
                        throw;
                    last = error;
                }
            }
            throw new IOException("no temporary file can be made (" + Failures.Cause(last) + "): set ansible_remote_tmp to a folder that this user may write to");
        }

        /// <summary>The name of a temporary file that an earlier worker kept, or null.</summary>
        public string Find(string suffix)
        {
            return Places().Select(place => Name(place, suffix)).FirstOrDefault(name => Is("file", name));
        }

        /// <summary>Gives the target this content in place, and returns the backup's path if it made one.</summary>
        public string Overwrite(Stream content, Stamp? source, bool backup)
        {
            string copy = backup && Exists() ? BackupName() : null;
            if (copy != null)
                Backup.Make(path, copy);
            try
            {
                InPlace.Write(this, content, source);
                return copy;
            }
            catch (Exception)
            {
                if (copy != null)
                    Disk.Delete(copy);
                throw;
            }
        }

        private static bool Is(string kind, string path)
        {
            try
            {
                long size;
                return Disk.KindOf(path, out size) == kind;
            }
            catch (Exception error)
            {
                if (!Failures.IsAboutAFile(error))
                    throw;
                return false;
            }
        }

        private IEnumerable<string> Places()
        {
            yield return folder;
            foreach (string place in new[] { remoteTemp, Path.GetTempPath() }.Where(one => Is("folder", one)))
                yield return Disk.FinalPath(place).TrimEnd(Path.DirectorySeparatorChar) + Path.DirectorySeparatorChar;
        }

        // Not made from the target's name, which may be as long as a name can be. A hash does not give the id away.
        private string Name(string place, string suffix)
        {
            string hash = Reading.Checksum(new MemoryStream(Encoding.ASCII.GetBytes(Id + suffix)), 64);
            return place + ".winvoke-" + hash.Substring(0, 16) + suffix;
        }

        // As Backup-File names them.
        private string BackupName()
        {
            using (Process self = Process.GetCurrentProcess())
            {
                for (DateTime time = DateTime.Now; ; time = time.AddSeconds(1))
                {
                    string name = path + "." + self.Id + "." + time.ToString("yyyyMMdd-HHmmss", CultureInfo.InvariantCulture) + ".bak";
                    long size;
                    if (Disk.KindOf(name, out size) == "missing")
                        return name;
                }
            }
        }
    }
}
