using System;
using System.ComponentModel;
using System.IO;

namespace Winvoke.Files
{
    /// <summary>Tells a file's failures from the worker's own faults.</summary>
    internal static class Failures
    {
        public static bool IsAboutAFile(Exception error)
        {
            return error is IOException || error is Win32Exception || error is UnauthorizedAccessException
                || error is ArgumentException || error is NotSupportedException;
        }

        /// <summary>The message, to go inside another.</summary>
        public static string Cause(Exception error)
        {
            return error.Message.Trim().TrimEnd('.');
        }
    }
}
