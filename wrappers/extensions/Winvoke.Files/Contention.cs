using System;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Threading;

namespace Winvoke.Files
{
    /// <summary>Waits for programs that hold a file for a moment, as virus scanners and indexers do.</summary>
    internal static class Contention
    {
#if WINDOWS
        // A sharing violation, a locked range, and a file that is mapped into memory.
        private static readonly int[] InUse = { 32, 33, 1224 };
#else
        // EAGAIN for a locked range, and ETXTBSY for a running program.
        private static readonly int[] InUse = { 11, 26 };
#endif
        private static readonly TimeSpan Limit = TimeSpan.FromSeconds(2);

        public static T Outlast<T>(Func<T> attempt)
        {
            for (Stopwatch clock = Stopwatch.StartNew(); ; Thread.Sleep(50))
            {
                try
                {
                    return attempt();
                }
                catch (Exception error)
                {
                    if (!Explains(error))
                        throw;
                    if (clock.Elapsed > Limit)
                        throw new IOException("it is in use (" + Failures.Cause(error) + "): stop the program that holds it");
                }
            }
        }

        public static void Outlast(Action attempt)
        {
            Outlast(() => { attempt(); return true; });
        }

        public static bool Explains(Exception error)
        {
            Win32Exception native = error as Win32Exception;
            // An IOException has the system's number in the low word.
            int code = native != null ? native.NativeErrorCode : error is IOException ? error.HResult & 0xFFFF : 0;
            return Array.IndexOf(InUse, code) >= 0;
        }
    }
}
