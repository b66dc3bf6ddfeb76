#if UNIX
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Threading;
using Winvoke.Worker;

namespace Winvoke.Child
{
    /// <summary>A direct child, spoken to through its standard streams.</summary>
    public sealed class UnixProcess : Launched
    {
        private const int ExitWaitMilliseconds = 2000;

        private readonly Process process;
        private readonly ErrorText errors;

        public UnixProcess(Process process)
        {
            this.process = process;
            errors = new ErrorText(process.StandardError);
            Id = process.Id;
            Input = process.StandardInput.BaseStream;
            Output = process.StandardOutput.BaseStream;
        }

        public override bool HasExited
        {
            get { return process.HasExited; }
        }

        public static Process StartPiped(IList<string> arguments)
        {
            ProcessStartInfo start = new ProcessStartInfo(arguments[0])
            {
                RedirectStandardInput = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
            };
            foreach (string argument in arguments.Skip(1))
                start.ArgumentList.Add(argument);
            return Process.Start(start);
        }

        public override string Explain()
        {
            return HasExited ? ("exit code " + process.ExitCode + ". " + errors.Read()).Trim() : null;
        }

        // It alone: what a finished job has started in the background stays.
        public override void Kill()
        {
            process.Kill();
            process.WaitForExit(ExitWaitMilliseconds);
        }
    }

    /// <summary>Drains a process's standard error, and keeps its beginning.</summary>
    public sealed class ErrorText
    {
        private const int Limit = 4096;

        private readonly Thread reading;
        private volatile string text = "";

        public ErrorText(StreamReader errors)
        {
            reading = Threads.Start(() =>
            {
                using (errors)
                {
                    for (string line; (line = errors.ReadLine()) != null;)
                        text += text.Length < Limit ? line + " " : "";
                }
            });
        }

        public string Read()
        {
            reading.Join(200);
            return text.Trim();
        }
    }
}
#endif
