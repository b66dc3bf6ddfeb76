using System;
using System.Collections.Generic;
using System.Linq;

namespace Winvoke.Worker
{
    /// <summary>What a worker hands down, so that its children and successors need not compile anything again.</summary>
    public static class Lineage
    {
        /// <summary>The machine and its PowerShell. Compiled code is of use only where it came from.</summary>
        internal static string Origin;
        internal static string[] Scripts;
        internal static ModuleRunner Runner;

        public static string LaunchScript
        {
            get { return Scripts[3]; }
        }

        public static string PipeLaunchScript
        {
            get { return Scripts[4]; }
        }

        /// <summary>A child's first message.</summary>
        /// <param name="warmUp">A script that it runs before it says hello. May be empty.</param>
        public static string Bootstrap(string warmUp)
        {
            string parts = string.Join("\0", Scripts.Concat(new[] { "parent", Convert.ToBase64String(Runner.Assemblies.WorkerImage), warmUp }));
            return Convert.ToBase64String(Server.Utf8.GetBytes(parts)) + "\n";
        }

        /// <summary>The reply to a controller that is about to replace this worker.</summary>
        internal static Dictionary<string, object> Bequeath(IEnumerable<Source> sources)
        {
            Dictionary<string, object> compiled = new Dictionary<string, object>
            {
                { "origin", Origin },
                { "worker", Convert.ToBase64String(Runner.Assemblies.WorkerImage) },
                { "images", ImagesOf(sources) },
            };
            return new Dictionary<string, object> { { "compiled", compiled } };
        }

        /// <summary>By the hash of their source.</summary>
        internal static Dictionary<string, object> ImagesOf(IEnumerable<Source> sources)
        {
            return sources.Where(source => source.Images.Count > 0).ToDictionary(source => source.Hash, source => (object)source.ImagesToJson());
        }

        /// <summary>Compiles our own C# here, where the compiler is warm. Other C# is kept out of this process.</summary>
        public static void Compile(Source source)
        {
            if (source.BuiltIn && source.Images.Count == 0 && source.Name.EndsWith(".cs", StringComparison.Ordinal) && source.Links.TrueForAll(link => link.BuiltIn))
                source.Links.Concat(new[] { source }).OrderBy(unit => unit.Links.Count).ToList().ForEach(unit => Runner.Load(unit));
        }
    }
}
