#if WINDOWS
using System;
using System.IO;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading;
using Ansible.Become;
using Ansible.Process;
using Winvoke.Child;
using Winvoke.Worker;

namespace Winvoke.Become
{
    /// <summary>A PowerShell that runs as another user, with all that its tasks start.</summary>
    internal sealed class RunasProcess : Launched
    {
        private const int KeptErrorLength = 2000;
        private const int ExitWaitMilliseconds = 2000;

        private readonly ChildProcess process;
        private readonly KillingJob job;
        private readonly StringBuilder errorText = new StringBuilder();
        private readonly Thread errorReader;
        private readonly object gate = new object();
        private bool killed;

        public RunasProcess(BecomeLauncher launcher, string[] argv)
        {
            launcher.ApplicationName = argv[0];
            launcher.CommandLine = string.Join(" ", Array.ConvertAll<string, string>(argv, Quote));
            // Its own console, so that its code pages are not ours.
            launcher.Flags = LaunchFlags.NewConsole;
            process = launcher.Start();
            Id = process.Id;

            // It starts nothing before its first task, so it need not be suspended for this.
            job = KillingJob.Around(process.Handle, true);
            process.StandardInput.Dispose();
            Drain(process.StandardOutput, new StringBuilder());
            errorReader = Drain(process.StandardError, errorText);
        }

        public override bool HasExited
        {
            get
            {
                lock (gate)
                    return killed || process.WaitForExit(0);
            }
        }

        public override string Explain()
        {
            uint code;
            lock (gate)
            {
                if (killed || !process.WaitForExit(ExitWaitMilliseconds))
                    return base.Explain();
                code = process.ExitCode;
            }
            errorReader.Join(ExitWaitMilliseconds);
            lock (errorText)
            {
                string number = code > int.MaxValue ? "0x" + code.ToString("X8") : code.ToString();
                return ("exit code " + number + ". " + (RunasCauses.OfExit(code) ?? errorText.ToString())).Trim();
            }
        }

        public override void Kill()
        {
            lock (gate)
            {
                if (killed)
                    return;
                killed = true;
                using (process)
                using (job)
                {
                    try
                    {
                        process.Kill(1);
                        // Until it has gone, it holds files and its user's profile.
                        process.WaitForExit(ExitWaitMilliseconds);
                    }
                    catch (Win32Exception)
                    {
                        // Closing the job is the second attempt.
                    }
                }
            }
        }

        private static string Quote(string argument)
        {
            // Backslashes count double only before a quote, which includes the closing one.
            string escaped = Regex.Replace(argument, @"(\\*)""", @"$1$1\""");
            return "\"" + Regex.Replace(escaped, @"(\\+)\z", "$1$1") + "\"";
        }

        /// <summary>Reads to the end, since a full pipe would stop the process, and keeps the beginning.</summary>
        private static Thread Drain(Stream pipe, StringBuilder kept)
        {
            Thread thread = new Thread(() =>
            {
                try
                {
                    StreamReader reader = new StreamReader(pipe);
                    char[] buffer = new char[KeptErrorLength];
                    for (int count; (count = reader.Read(buffer, 0, buffer.Length)) > 0;)
                    {
                        lock (kept)
                            kept.Append(buffer, 0, Math.Min(count, KeptErrorLength - kept.Length));
                    }
                }
                catch (Exception)
                {
                    // Kill has closed the pipe, and an exception on this thread would end the worker.
                }
            });
            thread.IsBackground = true;
            thread.Start();
            return thread;
        }
    }
}
#endif
