using System;
using System.Collections.Generic;
using Winvoke.Child;
using Winvoke.Json;
using Winvoke.Worker;

namespace Winvoke.Become
{
    /// <summary>Relays each task to a child worker that has the wanted identity.</summary>
    public sealed class Wrapper : IWrapper, ISettling
    {
        // They share the shell's quota of memory and processes.
        private const int MostChildren = 4;
        private const int StartAttempts = 3;
        private static readonly TimeSpan StartLimit = TimeSpan.FromMinutes(2);

        // The one that ran last comes last.
        private readonly List<Kept> children = new List<Kept>();
        private readonly RunasProfiles profiles = new RunasProfiles();
        private Manifest unsettled;
        private string lastIdentity;
        // Why a child was replaced, until a reply says so.
        private object untold;

        public Dictionary<string, object> Run(Dictionary<string, object> options, Manifest inner)
        {
            if (Sudo.IsNeedless(options))
            {
                Settle();
                return inner.RunHere();
            }
            // The password is part of it: a wrong one must fail, whatever came before.
            string identity = JsonText.Write(options);
            if (identity != lastIdentity)
                Settle();
            lastIdentity = identity;

            object reason = null;
            for (int attempt = 0; attempt < StartAttempts; attempt++)
            {
                Kept child = Take(identity) ?? Start(identity, options);
                children.Add(child);
                Dictionary<string, object> reply = child.Worker.Run(inner);
                unsettled = inner;
                reason = DropIfUnfit(child, reply);
                if (reply.ContainsKey("declined"))
                    continue;
                if (untold != null)
                {
                    object own;
                    reply["notice"] = (reply.TryGetValue("notice", out own) ? own + "; " : "") + "the become worker was replaced because " + untold;
                }
                untold = null;
                return reply;
            }
            throw new WrapperException(StartAttempts + " become workers in a row could not take the task. The last said: " + reason);
        }

        /// <summary>Has the last child let go of its task's files and its user's profile, which the next task may need.</summary>
        public void Settle()
        {
            if (unsettled != null)
            {
                Kept last = children[children.Count - 1];
                Manifest empty = unsettled.Emptied();
                unsettled = null;
                if (profiles.AreHeld)
                    Drop(last);
                else
                    DropIfUnfit(last, last.Worker.Run(empty));
            }
            profiles.WaitUntilUnloaded();
        }

        /// <summary>Null, or why the child is no longer fit.</summary>
        private object DropIfUnfit(Kept child, Dictionary<string, object> reply)
        {
            object reason;
            if (reply.TryGetValue("replace", out reason) && reason != null)
            {
                Drop(child);
                untold = reason;
            }
            reply.Remove("replace");
            return reason;
        }

        private Kept Take(string identity)
        {
            Kept child = children.Find(kept => kept.Identity == identity);
            if (child != null && child.Worker.HasEnded)
            {
                Drop(child);
                return null;
            }
            children.Remove(child);
            return child;
        }

        private Kept Start(string identity, Dictionary<string, object> options)
        {
            if (children.Count == MostChildren)
                Drop(children[0]);
            ChildWorker worker = (string)options["method"] == "sudo" ? Sudo.Start(options, StartLimit) : Runas.Start(options, profiles, StartLimit);
            return new Kept { Identity = identity, Worker = worker };
        }

        private void Drop(Kept child)
        {
            if (children[children.Count - 1] == child)
                unsettled = null;
            children.Remove(child);
            child.Worker.Close();
        }

        private sealed class Kept
        {
            public string Identity;
            public ChildWorker Worker;
        }
    }
}
