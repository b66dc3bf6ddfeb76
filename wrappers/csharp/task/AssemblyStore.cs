using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation;
using System.Reflection;
using System.Text.RegularExpressions;

namespace Winvoke.Worker
{
    internal sealed class UtilCompileException : RuntimeException
    {
        public UtilCompileException(string message) : base(message)
        {
        }
    }

    /// <summary>
    /// Compiles C# once for a session, through Add-CSharpType. An assembly's name follows from its source and from
    /// the worker's own assembly, so an image fits its links in every worker that descends from the same one.
    /// </summary>
    internal sealed class AssemblyStore
    {
        private readonly Hashtable cache;
        private readonly string addTypeUtil;
        private readonly Hashtable worker;
        private readonly Dictionary<Source, Hashtable> utils = new Dictionary<Source, Hashtable>();
        private PowerShell compiler;

        public AssemblyStore(Hashtable cache, string addTypeUtil)
        {
            this.cache = cache;
            this.addTypeUtil = addTypeUtil;
            worker = Find(assembly => assembly == typeof(AssemblyStore).Assembly);
            // The runtime does not search assemblies that were loaded from memory.
            AppDomain.CurrentDomain.AssemblyResolve += (sender, wanted) =>
            {
                Hashtable found = Find(assembly => assembly.FullName == wanted.Name);
                return found == null ? null : Field<Assembly>(found, "Assembly");
            };
        }

        public byte[] WorkerImage
        {
            get { return Field<byte[]>(worker, "Image"); }
        }

        /// <summary>Readies Add-CSharpType for a task. `noteOwn` is told of the C# that stands literally in one of its scripts.</summary>
        public void Serve(Manifest manifest, Action<Source, Assembly> noteOwn)
        {
            List<Source> scripts = manifest.Sources.Except(manifest.Assemblies).ToList();
            Configure("", scripts, new object[0], (compiled, texts) =>
            {
                // C# that is built at run time may hold a task's secrets.
                Source owner = scripts.Find(script => texts.All(script.Texts[0].Contains));
                if (owner == null)
                    return;
                KeepImage(owner, compiled);
                noteOwn(owner, Field<Assembly>(compiled, "Assembly"));
            });
        }

        public Assembly Load(Source util)
        {
            if (!utils.ContainsKey(util))
                utils[util] = Adopt(util) ?? Compile(util);
            return Field<Assembly>(utils[util], "Assembly");
        }

        // A short cut past Add-CSharpType, which needs a runspace of its own.
        private Hashtable Adopt(Source util)
        {
            if (util.Images.Count != 1)
                return null;
            KeyValuePair<string, byte[]> image = util.Images.Single();
            Assembly assembly = Assembly.Load(image.Value);
            Hashtable compiled = new Hashtable { { "Assembly", assembly }, { "Image", image.Value }, { "Pdb", null }, { "Files", new object[0] } };
            Field<Hashtable>(cache, "Compiled")[image.Key] = compiled;
            foreach (string text in util.Texts.Where(text => text.IndexOf("TypeAccelerator", StringComparison.OrdinalIgnoreCase) >= 0))
            {
                foreach (Match match in Regex.Matches(text, @"(?i)//[ \t]*TypeAccelerator[ \t]+-Name[ \t]+(\S+)[ \t]+-TypeName[ \t]+(\S+)"))
                    AddAccelerator(match.Groups[1].Value, match.Groups[2].Value, assembly);
            }
            return compiled;
        }

        private static void AddAccelerator(string name, string typeName, Assembly assembly)
        {
            Type type = assembly.GetTypes().FirstOrDefault(one => new[] { one.Name, one.FullName }.Contains(typeName, StringComparer.OrdinalIgnoreCase));
            if (type == null)
                throw new UtilCompileException("Failed to find compiled class '" + typeName + "' for custom TypeAccelerator.");
            // Its members are public, and the only way to manage accelerators.
            typeof(PSObject).Assembly.GetType("System.Management.Automation.TypeAccelerators").GetMethod("Add").Invoke(null, new object[] { name, type });
        }

        private Hashtable Compile(Source util)
        {
            if (compiler == null)
            {
                compiler = PowerShell.Create();
                compiler.AddCommand("New-Module").AddParameter("ScriptBlock", ScriptBlock.Create(addTypeUtil)).Invoke();
            }
            // The worker's assembly holds Winvoke.Json, which utils may use.
            object[] links = new[] { worker }.Concat(util.Links.Select(link => utils[link])).Select(link => (object)Field<byte[]>(link, "Image")).ToArray();
            Hashtable result = null;
            Configure(util.Hash, new List<Source> { util }, links, (compiled, texts) => KeepImage(util, result = compiled));
            try
            {
                compiler.Commands.Clear();
                compiler.AddCommand("Add-CSharpType").AddParameter("References", util.Texts).Invoke();
                return result;
            }
            catch (RuntimeException error)
            {
                throw new UtilCompileException("In the C# util " + util.Name + ": " + error.Message);
            }
        }

        private void Configure(string salt, List<Source> sources, object[] links, Action<Hashtable, string[]> onCompiled)
        {
            Hashtable images = new Hashtable();
            foreach (KeyValuePair<string, byte[]> image in sources.SelectMany(source => source.Images))
                images[image.Key] = image.Value;
            cache["Salt"] = typeof(AssemblyStore).Assembly.FullName + salt;
            cache["Images"] = images;
            cache["LinkedImages"] = links;
            cache["OnCompiled"] = onCompiled;
        }

        private static void KeepImage(Source owner, Hashtable compiled)
        {
            // A later task may find another version of a library that is not the system's.
            if (!Field<object[]>(compiled, "Files").All(file => LoadedAssemblies.IsSystemFile(Convert.ToString(file))))
                return;
            string name = Field<Assembly>(compiled, "Assembly").GetName().Name;
            owner.Images[name] = Field<byte[]>(compiled, "Image");
            if (compiled["Pdb"] != null)
                owner.Images[name + ".pdb"] = Field<byte[]>(compiled, "Pdb");
        }

        private Hashtable Find(Predicate<Assembly> wanted)
        {
            foreach (object value in new ArrayList(Field<Hashtable>(cache, "Compiled").Values))
            {
                Hashtable compiled = (Hashtable)PSObject.AsPSObject(value).BaseObject;
                if (wanted(Field<Assembly>(compiled, "Assembly")))
                    return compiled;
            }
            return null;
        }

        private static T Field<T>(Hashtable table, string name)
        {
            return (T)PSObject.AsPSObject(table[name]).BaseObject;
        }
    }
}
