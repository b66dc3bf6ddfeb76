#if WINDOWS
using System;
using System.ComponentModel;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Win32.SafeHandles;
using Winvoke.Worker;

namespace Winvoke.Child
{
    /// <summary>A process with a hidden console of its own, which inherits no handle.</summary>
    public class WindowsProcess : Launched, IDisposable
    {
        public const uint CreateBreakawayFromJob = 0x1000000;
        public const uint CreateSuspended = 0x4;
        private const uint CreateNoWindow = 0x8000000;
        private const uint SynchronizeQueryTerminate = 0x100000 | 0x1000 | 0x1;

        private SafeWaitHandle mainThread;

        public SafeWaitHandle Handle { get; private set; }

        public override bool HasExited
        {
            get { return Handle.IsClosed || WaitForSingleObject(Handle, 0) == 0; }
        }

        public bool IsInJob
        {
            get
            {
                bool inJob;
                return IsProcessInJob(Handle, IntPtr.Zero, out inJob) && inJob;
            }
        }

        public static string CommandLine(string[] arguments)
        {
            // Backslashes count double before a quote.
            return string.Join(" ", arguments.Select(argument =>
                "\"" + Regex.Replace(Regex.Replace(argument, @"(\\+)(?=""|$)", "$1$1"), "\"", "\\\"") + "\""));
        }

        /// <summary>Returns the Win32 error, or 0.</summary>
        public int Create(string[] arguments, uint flags)
        {
            StartupInfo startup = new StartupInfo { Size = Marshal.SizeOf(typeof(StartupInfo)) };
            ProcessInformation created;
            if (!CreateProcessW(arguments[0], new StringBuilder(CommandLine(arguments)), IntPtr.Zero, IntPtr.Zero, false,
                flags | CreateNoWindow, IntPtr.Zero, null, ref startup, out created))
            {
                return Marshal.GetLastWin32Error();
            }
            mainThread = new SafeWaitHandle(created.Thread, true);
            Handle = new SafeWaitHandle(created.Process, true);
            Id = created.ProcessId;
            return 0;
        }

        /// <summary>Lets a process run that was created suspended, or else ends it.</summary>
        public void Resume()
        {
            if (ResumeThread(mainThread) != -1)
                return;
            string cause = new Win32Exception().Message;
            Kill();
            throw new WrapperException("cannot resume PowerShell: " + cause);
        }

        /// <summary>Returns the Win32 error, or 0.</summary>
        public int Open(int id)
        {
            SafeWaitHandle handle = OpenProcess(SynchronizeQueryTerminate, false, id);
            if (handle.IsInvalid)
                return Marshal.GetLastWin32Error();
            Handle = handle;
            Id = id;
            return 0;
        }

        public override string Explain()
        {
            uint code;
            return !Handle.IsClosed && HasExited && GetExitCodeProcess(Handle, out code) ? "exit code " + unchecked((int)code) : null;
        }

        public override void Kill()
        {
            if (!HasExited)
                TerminateProcess(Handle, 1);
            Dispose();
        }

        public void Dispose()
        {
            Handle.Dispose();
            if (mainThread != null)
                mainThread.Dispose();
        }

        [StructLayout(LayoutKind.Sequential)]
        private struct StartupInfo
        {
            public int Size;
            public IntPtr Reserved, Desktop, Title;
            public uint X, Y, Width, Height, Columns, Rows, FillAttribute, Flags;
            public ushort ShowWindow, RuntimeDataSize;
            public IntPtr RuntimeData, Input, Output, Error;
        }

        [StructLayout(LayoutKind.Sequential)]
        private struct ProcessInformation
        {
            public IntPtr Process, Thread;
            public int ProcessId, ThreadId;
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode, SetLastError = true)]
        private static extern bool CreateProcessW(
            string application, StringBuilder commandLine, IntPtr processAttributes, IntPtr threadAttributes, bool inheritHandles,
            uint flags, IntPtr environment, string directory, ref StartupInfo startup, out ProcessInformation created);

        [DllImport("kernel32.dll", SetLastError = true)]
        private static extern SafeWaitHandle OpenProcess(uint access, bool inherit, int id);

        [DllImport("kernel32.dll", SetLastError = true)]
        private static extern int ResumeThread(SafeWaitHandle thread);

        [DllImport("kernel32.dll")]
        private static extern bool IsProcessInJob(SafeWaitHandle process, IntPtr job, out bool inJob);

        [DllImport("kernel32.dll")]
        private static extern uint WaitForSingleObject(SafeWaitHandle handle, uint milliseconds);

        [DllImport("kernel32.dll")]
        private static extern bool GetExitCodeProcess(SafeWaitHandle process, out uint code);

        [DllImport("kernel32.dll")]
        private static extern bool TerminateProcess(SafeWaitHandle process, uint code);
    }
}
#endif
