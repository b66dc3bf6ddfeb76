using System;
using System.Collections.Generic;
using System.Linq;
using Ansible._Files;
using Winvoke.Worker;

namespace Winvoke.Files
{
    /// <summary>Reads and writes files for the controller. Its requests have no module.</summary>
    public sealed class Wrapper : IWrapper
    {
        // The file that the next request goes on with.
        private Draft draft;

        public Dictionary<string, object> Run(Dictionary<string, object> options, Manifest inner)
        {
            HostPaths paths = new HostPaths((Dictionary<string, object>)options["environment"]);
            List<Dictionary<string, object>> items = ((List<object>)options["items"]).Cast<Dictionary<string, object>>().ToList();
            Dictionary<string, object> reply = new Dictionary<string, object>();
            List<object> answers = new List<object>();
            reply["files"] = answers;
            string operation = (string)options["operation"];
            string attempt = "use the task's environment";
            try
            {
                string remoteTemp = paths.Expand((string)options["remote_tmp"]);
                int used = 0;
                foreach (Dictionary<string, object> item in items)
                {
                    if (operation == "undo")
                    {
                        Undo(paths, item, remoteTemp);
                        continue;
                    }
                    string path = paths.Resolve((Dictionary<string, object>)item["path"]);
                    string source = item.ContainsKey("source") ? paths.Resolve((Dictionary<string, object>)item["source"]) : null;
                    attempt = (source != null ? "copy '" + source + "' to" : operation == "write" ? "write" : "read") + " '" + path + "'";
                    if (operation == "inspect")
                        answers.Add(Reading.Inspect(path, item));
                    else if (operation == "announce")
                        answers.Add(Reading.Announce(path));
                    else if (operation == "write" && !item.ContainsKey("draft"))
                        answers.Add(CreateFolder(path));
                    else if (source != null)
                        answers.Add(Copy(source, path, item, remoteTemp));
                    else if (operation == "write")
                        Write(path, item, remoteTemp, Take(inner.Attachment, ref used, (int)item["length"]), answers);
                    if (operation == "announce" || operation == "read")
                        reply[Reply.Attachment] = Reading.Read(path, Convert.ToInt64(item["offset"]), (int)item["length"]);
                }
                if (draft != null && (bool)options["last_for_worker"])
                {
                    draft.Park();
                    CloseDraft();
                }
                return reply;
            }
            catch (Exception error)
            {
                CloseDraft();
                if (!Failures.IsAboutAFile(error))
                    throw;
                throw new WrapperException("cannot " + attempt + " on the host: " + Failures.Cause(error));
            }
        }

        private static ArraySegment<byte> Take(ArraySegment<byte> attachment, ref int used, int length)
        {
            used += length;
            return new ArraySegment<byte>(attachment.Array, attachment.Offset + used - length, length);
        }

        private static Dictionary<string, object> CreateFolder(string path)
        {
            Disk.CreateFolder(path);
            return new Dictionary<string, object> { { "path", path }, { "size", 0 } };
        }

        private static Dictionary<string, object> Copy(string source, string path, Dictionary<string, object> piece, string remoteTemp)
        {
            Destination destination = new Destination(path, (string)piece["draft"], remoteTemp);
            string backup = HostCopy.Run(source, destination, (bool)piece["backup"]);
            long size;
            destination.Exists(out size);
            return new Dictionary<string, object> { { "path", path }, { "size", size }, { "backup", backup } };
        }

        // Removes what an earlier worker left of a piece, and gives a half-written file its old content.
        private static void Undo(HostPaths paths, Dictionary<string, object> piece, string remoteTemp)
        {
            string path = null;
            Destination destination = null;
            try
            {
                path = paths.Resolve((Dictionary<string, object>)piece["path"]);
                destination = new Destination(path, (string)piece["draft"], remoteTemp);
                try
                {
                    Draft.Discard(destination);
                }
                finally
                {
                    InPlace.Undo(destination);
                }
            }
            catch (Exception error)
            {
                if (!(error is WrapperException || Failures.IsAboutAFile(error)))
                    throw;
                // That worker could not have used such a path either.
                if (destination != null)
                    throw new WrapperException("cannot restore '" + path + "' on the host: " + Failures.Cause(error));
            }
        }

        private void Write(string path, Dictionary<string, object> piece, string remoteTemp, ArraySegment<byte> bytes, List<object> answers)
        {
            long offset = Convert.ToInt64(piece["offset"]);
            string id = (string)piece["draft"];
            string checksum = (string)piece["checksum"];
            if (draft == null || draft.Destination.Id != id)
            {
                CloseDraft();
                Destination destination = new Destination(path, id, remoteTemp);
                // Before much is sent in vain.
                if (offset == 0 && checksum == null && destination.Exists())
                    InPlace.Probe(destination);
                draft = new Draft(destination, offset, Convert.ToInt64(piece["size"]));
            }
            if (checksum == null)
            {
                draft.StartAppending(bytes);
                return;
            }
            string backup = draft.Finish(bytes, checksum, Stamp.FromController(piece["written"]), (bool)piece["backup"]);
            CloseDraft();
            answers.Add(new Dictionary<string, object> { { "path", path }, { "size", offset + bytes.Count }, { "checksum", checksum }, { "backup", backup } });
        }

        private void CloseDraft()
        {
            using (draft)
                draft = null;
        }
    }
}
