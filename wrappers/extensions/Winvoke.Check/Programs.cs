using System;
using System.IO;
using System.Linq;
using Winvoke.Worker;

namespace Winvoke.Check
{
    /// <summary>Tells a program, which has a process of its own, from a script or a module's command.</summary>
    internal static class Programs
    {
        private static readonly string[] Extensions = { ".exe", ".com", ".bat", ".cmd" };

        public static bool HasExtension(string name)
        {
            return Extensions.Any(extension => name.EndsWith(extension, StringComparison.OrdinalIgnoreCase));
        }

        /// <summary>Whether PowerShell would now find a program by this name, and no script before it.</summary>
        public static bool IsOnPath(string name, string path)
        {
            if (Server.IsBuiltInFunction(name) || name.EndsWith(".ps1", StringComparison.OrdinalIgnoreCase) || name.IndexOfAny(Path.GetInvalidPathChars()) >= 0)
                return false;
            if (Path.IsPathRooted(name))
                return !File.Exists(name + ".ps1") && Exists(name);
            if (name.IndexOfAny(new[] { '/', '\\' }) >= 0)
                return false;
            string first = path.Split(Path.PathSeparator).Where(folder => folder != "").Select(folder => folder + Path.DirectorySeparatorChar + name)
                .FirstOrDefault(file => File.Exists(file + ".ps1") || Exists(file));
            return first != null && !File.Exists(first + ".ps1");
        }

        private static bool Exists(string file)
        {
#if WINDOWS
            return Extensions.Any(extension => File.Exists(file + extension));
#else
            return File.Exists(file);
#endif
        }
    }
}
