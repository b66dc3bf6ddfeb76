#if WINDOWS
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Text;
using Microsoft.Win32.SafeHandles;

namespace Winvoke.Worker
{
    /// <summary>A job object around this worker, inside its shell's. A process may break away if the shell's lets it.</summary>
    internal sealed class ProcessGroup
    {
        private const int JobObjectBasicProcessIdList = 3;
        private const int MostMembers = 4096;
        private const uint QueryLimitedInformation = 0x1000;
        private const uint Terminate = 0x1;
        private const uint Synchronize = 0x100000;
        private static readonly SafeWaitHandle Self = new SafeWaitHandle(new IntPtr(-1), false);

        // Two counts, and then the ids.
        private readonly byte[] list = new byte[8 + MostMembers * IntPtr.Size];
        // Null if Windows refused one. The shell's job then serves.
        private KillingJob job;

        /// <summary>Null if nothing would end a task's processes under Ansible.</summary>
        public static ProcessGroup Enter()
        {
            bool inJob;
            uint limits = KillingJob.LimitsOfCurrent();
            if (!IsProcessInJob(Self, IntPtr.Zero, out inJob) || !inJob || (limits & KillingJob.SilentBreakawayOk) != 0)
                return null;
            return new ProcessGroup { job = KillingJob.Around(Self, limits == 0 || (limits & KillingJob.BreakawayOk) != 0) };
        }

        public List<int> Members()
        {
            List<int> members = new List<int>();
            Array.Clear(list, 0, 8);
            QueryInformationJobObject(job == null ? IntPtr.Zero : job.DangerousGetHandle(), JobObjectBasicProcessIdList, list, list.Length, IntPtr.Zero);
            for (int index = 0; index < BitConverter.ToInt32(list, 4); index++)
                members.Add(BitConverter.ToInt32(list, 8 + index * IntPtr.Size));
            // One ends by itself with its last client, which may be this worker.
            members.RemoveAll(IsConsoleHost);
            return members;
        }

        public static int ParentOf(int member)
        {
            // PROCESS_BASIC_INFORMATION, which ends with the parent's id.
            IntPtr[] information = new IntPtr[6];
            using (SafeWaitHandle process = OpenProcess(QueryLimitedInformation, false, member))
                return NtQueryInformationProcess(process, 0, information, information.Length * IntPtr.Size, IntPtr.Zero) == 0 ? (int)information[5] : 0;
        }

        public static void Kill(int member)
        {
            using (SafeWaitHandle process = OpenProcess(Terminate | Synchronize, false, member))
            {
                // Until it has gone, it holds its files and ports.
                if (TerminateProcess(process, 1))
                    WaitForSingleObject(process, 1000);
            }
        }

        private static bool IsConsoleHost(int member)
        {
            StringBuilder path = new StringBuilder(1024);
            int length = path.Capacity;
            using (SafeWaitHandle process = OpenProcess(QueryLimitedInformation, false, member))
            {
                return QueryFullProcessImageNameW(process, 0, path, ref length)
                    && path.ToString().Equals(Path.Combine(Environment.SystemDirectory, "conhost.exe"), StringComparison.OrdinalIgnoreCase);
            }
        }

        [DllImport("kernel32.dll")]
        private static extern bool IsProcessInJob(SafeWaitHandle process, IntPtr job, out bool inJob);

        [DllImport("kernel32.dll")]
        private static extern bool QueryInformationJobObject(IntPtr job, int informationClass, [Out] byte[] information, int length, IntPtr written);

        [DllImport("kernel32.dll")]
        private static extern SafeWaitHandle OpenProcess(uint access, bool inherit, int id);

        [DllImport("kernel32.dll")]
        private static extern bool TerminateProcess(SafeWaitHandle process, uint code);

        [DllImport("kernel32.dll")]
        private static extern uint WaitForSingleObject(SafeWaitHandle handle, uint milliseconds);

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        private static extern bool QueryFullProcessImageNameW(SafeWaitHandle process, uint flags, StringBuilder path, ref int length);

        [DllImport("ntdll.dll")]
        private static extern int NtQueryInformationProcess(SafeWaitHandle process, int informationClass, [Out] IntPtr[] information, int length, IntPtr written);
    }
}
#endif
