using System;
using System.Collections.Generic;
using System.Reflection;

namespace Winvoke.Worker
{
    /// <summary>Passes a manifest through its wrappers, to the module.</summary>
    internal sealed class Dispatcher
    {
        private readonly Dictionary<string, IWrapper> wrappers = new Dictionary<string, IWrapper>();
        private readonly ModuleRunner runner;
        private readonly Dictionary<string, Source> sources;
        private IWrapper previous;

        public Action Later;

        public Dispatcher(ModuleRunner runner, Dictionary<string, Source> sources)
        {
            this.sources = sources;
            this.runner = runner;
        }

        /// <summary>Answers a whole request.</summary>
        public Dictionary<string, object> Answer(Manifest manifest)
        {
            if (manifest.AsksForCompiledCode)
                return Lineage.Bequeath(sources.Values);
            IWrapper first = null;
            if (manifest.Wrappers.Count > 0)
                wrappers.TryGetValue(manifest.Wrappers[0].ClassName, out first);
            if (previous != first && previous is ISettling)
                ((ISettling)previous).Settle();

            string unfit = manifest.Continues ? null : runner.FindUnfit(manifest);
            if (unfit != null)
                return Reply.Decline(unfit);

            Dictionary<string, object> reply = Run(manifest);
            previous = null;
            if (manifest.Wrappers.Count > 0)
                wrappers.TryGetValue(manifest.Wrappers[0].ClassName, out previous);
            return reply;
        }

        public Dictionary<string, object> Run(Manifest manifest)
        {
            if (manifest.Wrappers.Count == 0 && manifest.Module != null)
                return runner.Run(manifest);
            // An empty request only asks whether the last task has been cleaned up.
            if (manifest.Wrappers.Count == 0)
                return new Dictionary<string, object>();

            try
            {
                return Find(manifest.Wrappers[0]).Run(manifest.Wrappers[0].Options, manifest.Unwrapped());
            }
            catch (WrapperException error)
            {
                return Reply.Failed(error.Message);
            }
        }

        public void FinishRequest()
        {
            Action work = Later;
            Later = null;
            try
            {
                if (work != null)
                    work();
            }
            catch (Exception error)
            {
                Server.Spoil("it failed between tasks: " + error.Message);
            }
        }

        public IWrapper Find(Wrapping wrapping)
        {
            IWrapper wrapper;
            if (!wrappers.TryGetValue(wrapping.ClassName, out wrapper))
            {
                Assembly last = null;
                foreach (Source source in wrapping.Assemblies)
                    last = runner.Load(source);
                wrappers[wrapping.ClassName] = wrapper = (IWrapper)Activator.CreateInstance(last.GetType(wrapping.ClassName, true), true);
            }
            return wrapper;
        }
    }
}
