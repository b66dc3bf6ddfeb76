#if UNIX
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using Winvoke.Child;
using Winvoke.Worker;

namespace Winvoke.Async
{
    /// <summary>A process that is not our child, so that whoever ends our tree misses it.</summary>
    internal sealed class Detached : Launched, IDisposable
    {
        // Without the copy, sh gives a background command /dev/null as its input.
        private const string InBackground = "exec 3<&0; \"$@\" <&3 3<&- & echo $! >&2";
        private const int GetDescriptorFlags = 1;
        private const int SigInt = 2;
        private const int SigQuit = 3;

        private Process shell;
        private ErrorText errors;

        /// <summary>Always null: nothing can hold the process back here.</summary>
        public string Warning { get; private set; }

        public override bool HasExited
        {
            get { return shell == null || !ProcessTree.IsRunning(Id); }
        }

        public static Detached Start(string[] arguments)
        {
            List<string> line = new List<string> { "/bin/sh", "-c", InBackground, "sh" };
            line.AddRange(arguments);
            Process shell = UnixProcess.StartPiped(line);
            int id;
            string first = shell.StandardError.ReadLine();
            if (!int.TryParse(first, out id))
            {
                shell.StandardInput.Close();
                shell.Dispose();
                throw new WrapperException("/bin/sh could not start PowerShell: " + first);
            }
            shell.WaitForExit(5000);
            return new Detached
            {
                shell = shell,
                errors = new ErrorText(shell.StandardError),
                Id = id,
                Input = shell.StandardInput.BaseStream,
                Output = new AbortableInput(shell.StandardOutput.BaseStream),
            };
        }

        /// <summary>Adds what Settle needs to know of the process that starts the job.</summary>
        public static void Describe(Dictionary<string, object> options)
        {
            // .NET's own descriptors close on exec, so any other came from the shell. InBackground closes 3.
            options["inherited"] = Directory.GetFileSystemEntries("/dev/fd")
                .Select(entry => int.Parse(Path.GetFileName(entry)))
                .Where(descriptor => descriptor > 3 && fcntl(descriptor, GetDescriptorFlags) == 0)
                .ToList();
        }

        /// <summary>Completes the separation from inside.</summary>
        public static void Settle(Dictionary<string, object> options)
        {
            if (setsid() < 0)
                throw new WrapperException("The job could not leave its shell's session (errno " + Marshal.GetLastWin32Error() + "), so the task did not run.");
            foreach (object descriptor in (List<object>)options["inherited"])
                close((int)descriptor);
            // sh has background commands ignore these, and the task would inherit that.
            signal(SigInt, IntPtr.Zero);
            signal(SigQuit, IntPtr.Zero);
        }

        public override string Explain()
        {
            return errors.Read();
        }

        public override void Kill()
        {
            if (!HasExited)
                ProcessTree.Kill(Id);
            Dispose();
        }

        public void Dispose()
        {
            if (shell != null)
                shell.Dispose();
            shell = null;
        }

        [DllImport("libc", SetLastError = true)]
        private static extern int setsid();

        [DllImport("libc")]
        private static extern int fcntl(int descriptor, int command);

        [DllImport("libc")]
        private static extern int close(int descriptor);

        [DllImport("libc")]
        private static extern IntPtr signal(int number, IntPtr handler);
    }
}
#endif
