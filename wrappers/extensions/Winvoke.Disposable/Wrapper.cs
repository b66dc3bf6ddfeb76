using System;
using System.Collections.Generic;
using System.ComponentModel;
using Winvoke.Child;
using Winvoke.Worker;

namespace Winvoke.Disposable
{
    /// <summary>Runs a task in a child worker that has run nothing before, and ends that child before it answers.</summary>
    public sealed class Wrapper : IWrapper, IPreparing
    {
        private const int StartAttempts = 3;
        private static readonly TimeSpan StartLimit = TimeSpan.FromMinutes(2);

        private readonly Queue<ChildWorker> spares = new Queue<ChildWorker>();
        private int wantedSpares = 1;
        private bool hasRunTask;

        public void Prepare()
        {
            try
            {
                while (spares.Count < wantedSpares)
                    spares.Enqueue(Launch());
            }
            catch (Win32Exception)
            {
                // The task that needs one tries again.
            }
        }

        public Dictionary<string, object> Run(Dictionary<string, object> options, Manifest inner)
        {
            inner.IsLast = true;
            SpareProcess.HideSettings(inner);
            object refusal = null;
            for (int attempt = 0; attempt < StartAttempts; attempt++)
            {
                bool isSpare = spares.Count > 0;
                ChildWorker child;
                try
                {
                    child = Take();
                }
                catch (Exception error)
                {
                    if (!(error is WrapperException || error is Win32Exception))
                        throw;
                    refusal = error.Message;
                    if (isSpare)
                        continue;
                    break;
                }
                Dictionary<string, object> reply = RunIn(child, inner);
                if (!reply.ContainsKey("declined"))
                    return reply;
                refusal = reply["replace"];
            }
            return RunInThisWorker(inner, "no disposable process could take a task: " + refusal);
        }

        private ChildWorker Take()
        {
            ChildWorker child = spares.Count > 0 ? spares.Dequeue() : Launch();
            // Tasks come faster than one process starts, so start two at a time.
            if (hasRunTask && child.IsStarting && Environment.ProcessorCount > 1)
                wantedSpares = 2;
            Prepare();
            child.AwaitGreeting();
            hasRunTask = true;
            return child;
        }

        private static Dictionary<string, object> RunIn(ChildWorker child, Manifest task)
        {
            Dictionary<string, object> reply;
            try
            {
                task.ReportsImages = true;
                reply = child.Run(task);
            }
            finally
            {
                child.Close();
#if UNIX
                // On Windows its job object does this.
                if (task.EndsProcesses)
                    ProcessGroup.KillGroupOf(child.Id);
#endif
            }
            object compiled;
            if (reply.TryGetValue("images", out compiled))
            {
                Dictionary<string, object> images = (Dictionary<string, object>)compiled;
                task.Sources.FindAll(source => images.ContainsKey(source.Hash)).ForEach(source => source.AddImages(images[source.Hash]));
                reply.Remove("images");
            }
            // That is about the child, not about this worker.
            if (!reply.ContainsKey("declined"))
                reply.Remove("replace");
            return reply;
        }

        // A policy or a quota may forbid a second PowerShell. The task then costs the worker.
        private static Dictionary<string, object> RunInThisWorker(Manifest task, string reason)
        {
            if (Server.IsUsed)
                return Reply.Decline(reason);
            task.ReportsImages = false;
            Dictionary<string, object> reply = task.RunHere();
            reply["replace"] = reason;
            return reply;
        }

        private static ChildWorker Launch()
        {
            return ChildWorker.Launch(SpareProcess.Start, null, StartLimit, SpareProcess.WarmUp);
        }
    }
}
