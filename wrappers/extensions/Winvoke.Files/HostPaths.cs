using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;
using Winvoke.Worker;

namespace Winvoke.Files
{
    /// <summary>Turns the controller's paths, each a start and then literal names, into the host's.</summary>
    internal sealed class HostPaths
    {
#if WINDOWS
        // Windows would refuse these, shorten them, or take them for a device, a stream or a further folder.
        private static readonly Regex Unusable = new Regex(
            @"[<>:""/\\|?*\x00-\x1f]|[. ]\z|^(CON|PRN|AUX|NUL|(COM|LPT)[1-9]) *(\.|\z)", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant);
#else
        private static readonly Regex Unusable = new Regex(@"\x00|^\.\.?\z");
#endif
        private readonly Dictionary<string, object> environment;
        private readonly Dictionary<string, string> expanded = new Dictionary<string, string>();

        public HostPaths(Dictionary<string, object> environment)
        {
            this.environment = environment;
        }

        public string Resolve(Dictionary<string, object> fields)
        {
            string path = (string)fields["start"];
            if (path.IndexOf('\0') >= 0)
                throw new WrapperException("a path on the host cannot hold a null character");
            if ((bool)fields["expand"])
                path = Expand(path);
            if (path.Length == 0)
                throw new WrapperException("the path on the host is empty");
            foreach (string name in (List<object>)fields["names"])
            {
                if (Unusable.IsMatch(name))
                    throw new WrapperException("the host does not allow the name '" + name + "' in '" + path + "': rename it");
                path = path.TrimEnd(Path.DirectorySeparatorChar, Path.AltDirectorySeparatorChar) + Path.DirectorySeparatorChar + name;
            }
            return path;
        }

        /// <summary>As for a module's option of the type path.</summary>
        public string Expand(string typed)
        {
            if (typed.IndexOf('%') < 0 || typed.StartsWith(@"\\?\", StringComparison.Ordinal))
                return typed;
            if (expanded.ContainsKey(typed))
                return expanded[typed];
            Dictionary<string, string> before = environment.Keys.ToDictionary(name => name, Environment.GetEnvironmentVariable);
            try
            {
                foreach (KeyValuePair<string, object> variable in environment)
                    Environment.SetEnvironmentVariable(variable.Key, (string)variable.Value);
                return expanded[typed] = Environment.ExpandEnvironmentVariables(typed);
            }
            finally
            {
                foreach (KeyValuePair<string, string> variable in before)
                    Environment.SetEnvironmentVariable(variable.Key, variable.Value);
            }
        }
    }
}
