#if WINDOWS
using System;
using System.Runtime.InteropServices;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Worker
{
    /// <summary>A job object whose processes end when it is disposed, or when this process dies.</summary>
    public sealed class KillingJob : SafeHandleZeroOrMinusOneIsInvalid
    {
        private const int JobObjectExtendedLimitInformation = 9;
        private const uint KillOnJobClose = 0x2000;
        internal const uint BreakawayOk = 0x800;
        internal const uint SilentBreakawayOk = 0x1000;

        public KillingJob() : base(true) { }

        /// <param name="allowsBreakaway">Whether a process that asks to leave, as an async job does, is let go.</param>
        /// <returns>Null if Windows refuses, as it does when an outer job restricts the user interface.</returns>
        public static KillingJob Around(SafeWaitHandle process, bool allowsBreakaway)
        {
            // Without attributes the handle is not inherited, so ours is the only one.
            KillingJob job = CreateJobObjectW(IntPtr.Zero, IntPtr.Zero);
            Limits limits = new Limits();
            limits.Basic.Flags = KillOnJobClose | (allowsBreakaway ? BreakawayOk : 0);
            if (!job.IsInvalid
                && SetInformationJobObject(job, JobObjectExtendedLimitInformation, ref limits, Marshal.SizeOf(typeof(Limits)))
                && AssignProcessToJobObject(job, process))
            {
                return job;
            }
            job.Dispose();
            return null;
        }

        /// <summary>The flags of the job that this process is in, or zero if the system does not say.</summary>
        internal static uint LimitsOfCurrent()
        {
            Limits limits;
            bool known = QueryInformationJobObject(IntPtr.Zero, JobObjectExtendedLimitInformation, out limits, Marshal.SizeOf(typeof(Limits)), IntPtr.Zero);
            return known ? limits.Basic.Flags : 0;
        }

        protected override bool ReleaseHandle()
        {
            return CloseHandle(handle);
        }

        [DllImport("kernel32.dll")]
        private static extern KillingJob CreateJobObjectW(IntPtr attributes, IntPtr name);

        [DllImport("kernel32.dll")]
        private static extern bool SetInformationJobObject(KillingJob job, int informationClass, ref Limits limits, int length);

        [DllImport("kernel32.dll")]
        private static extern bool QueryInformationJobObject(IntPtr job, int informationClass, out Limits limits, int length, IntPtr written);

        [DllImport("kernel32.dll")]
        private static extern bool AssignProcessToJobObject(KillingJob job, SafeWaitHandle process);

        [DllImport("kernel32.dll")]
        private static extern bool CloseHandle(IntPtr handle);

        /// <summary>JOBOBJECT_BASIC_LIMIT_INFORMATION: 48 bytes in a 32-bit process, 64 in a 64-bit one.</summary>
        [StructLayout(LayoutKind.Sequential)]
        private struct BasicLimits
        {
            public long ProcessTime, JobTime;
            public uint Flags;
            public UIntPtr MinimumWorkingSet, MaximumWorkingSet;
            public uint ActiveProcesses;
            public UIntPtr Affinity;
            public uint PriorityClass, SchedulingClass;
        }

        /// <summary>JOBOBJECT_EXTENDED_LIMIT_INFORMATION: 112 or 144 bytes.</summary>
        [StructLayout(LayoutKind.Sequential)]
        private struct Limits
        {
            public BasicLimits Basic;
            public ulong Reads, Writes, Others, BytesRead, BytesWritten, OtherBytes;
            public UIntPtr ProcessMemory, JobMemory, PeakProcessMemory, PeakJobMemory;
        }
    }
}
#endif
