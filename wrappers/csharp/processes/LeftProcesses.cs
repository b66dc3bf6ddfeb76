using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Winvoke.Worker
{
    /// <summary>Ends the processes that a task leaves behind, where the end of its shell would under Ansible.</summary>
    public static class LeftProcesses
    {
        private const int DeepestAncestor = 8;
        private static readonly TimeSpan EndLimit = TimeSpan.FromSeconds(2);

        private static readonly HashSet<int> Workers = new HashSet<int>();
        private static ProcessGroup group;
        private static List<int> earlier;
        private static volatile bool watching;

        /// <summary>Spares a child worker and its descendants, which belong to no task of this worker.</summary>
        public static void AddWorker(int id)
        {
            lock (Workers)
                Workers.Add(id);
        }

        public static void RemoveWorker(int id)
        {
            lock (Workers)
                Workers.Remove(id);
        }

        internal static void Watch(Manifest manifest)
        {
            if (!manifest.EndsProcesses)
                ChildProcesses.SpareCurrent();
            else if (group == null && (group = ProcessGroup.Enter()) != null)
                earlier = group.Members();
            watching = manifest.EndsProcesses && group != null;
        }

        /// <summary>False if one is still there.</summary>
        internal static bool End()
        {
            if (!watching)
                return true;
            for (Stopwatch clock = Stopwatch.StartNew(); clock.Elapsed < EndLimit; Thread.Sleep(1))
            {
                List<int> members = group.Members();
                List<int> left = members.FindAll(id => !earlier.Contains(id) && !BelongsToWorker(id));
                if (left.Count == 0)
                {
                    // An id may be given to another process once its own has ended.
                    earlier = members.FindAll(earlier.Contains);
                    return true;
                }
                left.ForEach(ProcessGroup.Kill);
            }
            return false;
        }

        private static bool BelongsToWorker(int id)
        {
            lock (Workers)
            {
                for (int level = 0; level < DeepestAncestor && id > 0 && Workers.Count > 0; level++, id = ProcessGroup.ParentOf(id))
                {
                    if (Workers.Contains(id))
                        return true;
                }
                return false;
            }
        }
    }
}
