#if UNIX
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using Winvoke.Child;

namespace Winvoke.Async
{
    /// <summary>The module's process, and every process that descends from it.</summary>
    internal sealed class ProcessTree
    {
        private const int SetChildSubreaper = 36;
        private const int SigKill = 9;
        private const int NoHang = 1;
        private static readonly TimeSpan KillLimit = TimeSpan.FromSeconds(5);

        private Process root;

        public Launched Start(string[] arguments)
        {
            // Orphans then fall to us, so not even a daemon leaves the tree.
            if (OperatingSystem.IsLinux())
                prctl(SetChildSubreaper, (IntPtr)1, IntPtr.Zero, IntPtr.Zero, IntPtr.Zero);
            root = UnixProcess.StartPiped(arguments);
            return new UnixProcess(root);
        }

        /// <summary>Collects the orphans that have ended, which would otherwise seem to run on.</summary>
        public void Tend()
        {
            foreach (int id in Children(Environment.ProcessId).Where(id => id != root.Id))
                waitpid(id, IntPtr.Zero, NoHang);
        }

        public void Kill()
        {
            try
            {
                // All that can be done where /proc does not list children.
                root.Kill(true);
            }
            catch (AggregateException)
            {
                // Some belong to another user.
            }
            // Each round hands us the children of the one before. Another user's process may never go.
            for (Stopwatch clock = Stopwatch.StartNew(); clock.Elapsed < KillLimit; Tend())
            {
                List<int> left = Children(Environment.ProcessId);
                if (left.Count == 0)
                    return;
                for (int index = 0; index < left.Count; index++)
                {
                    left.AddRange(Children(left[index]));
                    Kill(left[index]);
                }
                Thread.Sleep(5);
            }
        }

        public static void Kill(int id)
        {
            kill(id, SigKill);
        }

        public static bool IsRunning(int id)
        {
            // A container's first process may never collect it.
            string status = ReadOrEmpty("/proc/" + id + "/stat");
            return kill(id, 0) == 0 && !status.Substring(status.LastIndexOf(')') + 1).StartsWith(" Z", StringComparison.Ordinal);
        }

        private static List<int> Children(int id)
        {
            try
            {
                return Directory.GetDirectories("/proc/" + id + "/task")
                    .SelectMany(thread => ReadOrEmpty(thread + "/children").Split(' ', StringSplitOptions.RemoveEmptyEntries))
                    .Select(int.Parse).ToList();
            }
            catch (Exception error) when (error is IOException || error is UnauthorizedAccessException)
            {
                return new List<int>();
            }
        }

        // A process or a thread can end at any moment.
        private static string ReadOrEmpty(string path)
        {
            try
            {
                return File.ReadAllText(path);
            }
            catch (IOException)
            {
                return "";
            }
        }

        [DllImport("libc")]
        private static extern int prctl(int option, IntPtr second, IntPtr third, IntPtr fourth, IntPtr fifth);

        [DllImport("libc")]
        private static extern int kill(int id, int signal);

        [DllImport("libc")]
        private static extern int waitpid(int id, IntPtr status, int options);
    }
}
#endif
