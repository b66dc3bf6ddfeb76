#if UNIX
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
#endif

namespace Winvoke.Worker
{
    /// <summary>The processes of a task that is cut off.</summary>
    internal static class ChildProcesses
    {
#if WINDOWS
        // WinRM and OpenSSH put the worker in a job, and end the job with it.
        public static void SpareCurrent()
        {
        }

        public static void Kill()
        {
        }
#else
        private static volatile List<int> spared = new List<int>();

        /// <summary>Those of earlier tasks stay, where the connection lets them.</summary>
        public static void SpareCurrent()
        {
            spared = List();
        }

        public static void Kill()
        {
            foreach (int id in List().Except(spared))
            {
                try
                {
                    Process.GetProcessById(id).Kill(true);
                    ProcessGroup.KillGroupOf(id);
                }
                catch (Exception)
                {
                    // It has ended, or belongs to another user.
                }
            }
            LeftProcesses.End();
        }

        private static List<int> List()
        {
            List<int> children = new List<int>();
            if (!Directory.Exists("/proc/self/task"))
                return children;
            foreach (string thread in Directory.GetDirectories("/proc/self/task"))
            {
                try
                {
                    foreach (string id in File.ReadAllText(thread + "/children").Split(' ', StringSplitOptions.RemoveEmptyEntries))
                        children.Add(int.Parse(id));
                }
                catch (IOException)
                {
                    // The thread has ended, and another has adopted its children.
                }
            }
            return children;
        }
#endif
    }
}
