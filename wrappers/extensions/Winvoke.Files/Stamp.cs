using System;

namespace Winvoke.Files
{
    /// <summary>What a write changes in a file, apart from its content.</summary>
    internal struct Stamp
    {
        private const long UnixEpoch = 116444736000000000;

        /// <summary>The time of the last write, as a FILETIME.</summary>
        public long Written;
        /// <summary>The attributes on Windows, and the mode on Linux. A file of the controller has none.</summary>
        public int Flags;

        /// <param name="milliseconds">Since 1970, or null for no stamp.</param>
        public static Stamp? FromController(object milliseconds)
        {
            if (milliseconds == null)
                return null;
            return new Stamp { Written = UnixEpoch + Convert.ToInt64(milliseconds) * TimeSpan.TicksPerMillisecond };
        }
    }
}
