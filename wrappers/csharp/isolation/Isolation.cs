using System.Linq;
using System.Reflection;

namespace Winvoke.Worker
{
    /// <summary>
    /// Undoes what a task may do in a kept worker, and notices what got past the check. Each step
    /// restores what it can, and otherwise returns the reason why only a new process will do.
    /// </summary>
    internal sealed class Isolation
    {
        private readonly StaticFields statics = new StaticFields();
        private readonly LoadedAssemblies assemblies = new LoadedAssemblies();
        private readonly Garbage garbage = new Garbage();
        private ProcessState process;

        /// <summary>Why this process must not run another task, once that is known.</summary>
        public static volatile string Spoiled;

        public void BeforeTask(Manifest manifest)
        {
            if (process == null && !manifest.IsLast)
                process = new ProcessState();
            LeftProcesses.Watch(manifest);
        }

        /// <summary>Call this before any of the assembly's code has run.</summary>
        public void NoteAssembly(Source owner, Assembly assembly)
        {
            if (assemblies.Expected.Add(assembly) && (owner.BuiltIn || process != null))
                statics.Remember(assembly, owner);
        }

        /// <summary>Undoes what others on the host could see, before the reply leaves.</summary>
        public string AfterTask(Manifest manifest)
        {
            // First, since they may hold files in the task's temporary folder.
            string left = LeftProcesses.End() ? null : "a task left a process running that it may not end";
            string stateful = statics.Restore();
            if (manifest.IsLast)
                return left;
            string[] reasons = { left, stateful, process.Restore(), assemblies.Review(), Spoiled };
            return reasons.FirstOrDefault(reason => reason != null);
        }

        /// <summary>Runs once the runspace has let go of the task's variables.</summary>
        public string AfterReset(Manifest manifest)
        {
            if (!garbage.Collect(manifest.RunsUserCode || Memory.IsNearQuota()))
                return "a task left a finaliser that hangs";
            if (!Memory.IsNearQuota())
                return null;
            Memory.GiveBack();
            return Memory.IsNearQuota() ? "its memory was near WinRM's quota" : null;
        }
    }
}
