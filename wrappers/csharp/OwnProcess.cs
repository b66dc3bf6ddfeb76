using System;
using System.Diagnostics;
using System.IO;

namespace Winvoke.Worker
{
    public static class OwnProcess
    {
        private const int OrderlyMilliseconds = 1500;

        /// <summary>As under Ansible, exit handlers run, and Windows PowerShell flushes the files that are still open.</summary>
        internal static void EndInOrder()
        {
            Threads.Start(() => Environment.Exit(0)).Join(OrderlyMilliseconds);
        }

        /// <summary>Ends this process at once. An orderly exit would wait for a running task.</summary>
        public static void End()
        {
            ArgumentsFile.Remove();
            Process self = Process.GetCurrentProcess();
#if UNIX
            // .NET and PowerShell remove their sockets only on an orderly exit.
            try
            {
                foreach (string pattern in new[] { "clr-debug-pipe-{0}-*", "dotnet-diagnostic-{0}-*", "CoreFxPipe_PSHost.*.{0}.*" })
                    Array.ForEach(Directory.GetFiles(Path.GetTempPath(), string.Format(pattern, self.Id)), File.Delete);
            }
            catch (SystemException)
            {
                // The folder is gone, or the files are another user's.
            }
#endif
            self.Kill();
        }
    }
}
