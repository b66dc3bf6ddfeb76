using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Management.Automation;
using System.Reflection;

namespace Winvoke.Worker
{
    /// <summary>Watches for assemblies that a later task could notice.</summary>
    public sealed class LoadedAssemblies
    {
        private static readonly string[] SystemFolders =
        {
            Path.GetDirectoryName(typeof(object).Assembly.Location),
            Path.GetDirectoryName(typeof(PSObject).Assembly.Location),
#if WINDOWS
            // Not the whole Windows folder, which holds Temp.
            Environment.SystemDirectory,
            Path.Combine(Path.GetDirectoryName(Environment.SystemDirectory), "Microsoft.NET"),
            Path.Combine(Path.GetDirectoryName(Environment.SystemDirectory), "assembly"),
#endif
        };

        private readonly ConcurrentQueue<Assembly> loaded = new ConcurrentQueue<Assembly>();

        /// <summary>Assemblies whose types are accounted for elsewhere.</summary>
        internal readonly HashSet<Assembly> Expected = new HashSet<Assembly>();

        internal LoadedAssemblies()
        {
            AppDomain.CurrentDomain.AssemblyLoad += (sender, load) => loaded.Enqueue(load.LoadedAssembly);
        }

        /// <summary>Whether a file is part of the system or of PowerShell. A compiler looks there for a bare name.</summary>
        public static bool IsSystemFile(string path)
        {
            return path != "" && Path.GetFileName(path) == path
                || SystemFolders.Any(folder => path.StartsWith(folder + Path.DirectorySeparatorChar, StringComparison.OrdinalIgnoreCase));
        }

        /// <summary>Null, or why what was loaded since the last call needs a new process.</summary>
        internal string Review()
        {
            for (Assembly assembly; loaded.TryDequeue(out assembly);)
            {
                if (Expected.Contains(assembly))
                    continue;
                if (!assembly.IsDynamic && assembly.Location != "")
                {
                    // win_acl imports IIS's module for an application pool, and that keeps the configuration that it has read.
                    if (!IsSystemFile(assembly.Location) || assembly.FullName.StartsWith("Microsoft.IIS.", StringComparison.OrdinalIgnoreCase))
                        return "a task loaded " + assembly.Location;
                }
                else if (!IsPrivate(assembly))
                    return "a task defined types of its own";
            }
            return null;
        }

        // What the system generates for itself, such as the enums of its CIM modules, is the same for every task.
        private static bool IsPrivate(Assembly assembly)
        {
            try
            {
                string name = assembly.GetName().Name;
                if (name == "Microsoft.PowerShell.Cmdletization.GeneratedTypes" || name == "Microsoft.GeneratedCode")
                    return true;
                return assembly.IsDynamic && !assembly.GetTypes().Any(type => type.IsPublic);
            }
            catch (ReflectionTypeLoadException)
            {
                return false;
            }
        }
    }
}
