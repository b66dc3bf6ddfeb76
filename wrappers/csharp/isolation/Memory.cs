using System;
#if WINDOWS
using System.Runtime.InteropServices;
#endif

namespace Winvoke.Worker
{
    internal static class Memory
    {
        // WinRM allows a shell 1,024 MB, children included.
        private const long Limit = 500L * 1024 * 1024;

        /// <summary>An ordinary collection keeps what the compiler has used.</summary>
        public static void GiveBack()
        {
            // .NET has that mode from version 7.
            GCCollectionMode mode;
            if (!Enum.TryParse("Aggressive", out mode))
                mode = GCCollectionMode.Forced;
            GC.Collect(GC.MaxGeneration, mode, true, true);
        }

        public static bool IsNearQuota()
        {
#if WINDOWS
            // The quota counts committed memory, also what is paged out.
            MemoryCounters counters;
            return K32GetProcessMemoryInfo(new IntPtr(-1), out counters, Marshal.SizeOf(typeof(MemoryCounters)))
                && Math.Max(counters.PagefileUsage.ToUInt64(), counters.WorkingSetSize.ToUInt64()) > Limit;
#else
            return Environment.WorkingSet > Limit;
#endif
        }

#if WINDOWS
        // PROCESS_MEMORY_COUNTERS. The Process class would list every process to learn this.
        [StructLayout(LayoutKind.Sequential)]
        private struct MemoryCounters
        {
            public uint Size, PageFaultCount;
            public UIntPtr PeakWorkingSetSize, WorkingSetSize, PeakPagedPool, PagedPool, PeakNonPagedPool, NonPagedPool, PagefileUsage, PeakPagefileUsage;
        }

        [DllImport("kernel32.dll")]
        private static extern bool K32GetProcessMemoryInfo(IntPtr process, out MemoryCounters counters, int size);
#endif
    }
}
