using System;
using System.Collections.Generic;
#if WINDOWS
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Winvoke.Worker;
#endif

namespace Winvoke.Become
{
    /// <summary>The profiles that were loaded for become workers. Windows unloads each a moment after its worker ends.</summary>
    internal sealed class RunasProfiles
    {
        private readonly HashSet<string> users = new HashSet<string>();

        /// <summary>Whether one is loaded now that was not before its worker started.</summary>
        public bool AreHeld
        {
#if WINDOWS
            get { return users.Any(UserProfile.IsLoaded); }
#else
            get { return false; }
#endif
        }

#if WINDOWS
        // A job or a logon may be using the profile too, so it may never go.
        private static readonly TimeSpan UnloadLimit = TimeSpan.FromSeconds(5);

        /// <summary>Call it before a worker starts as this user.</summary>
        public void Note(string sid)
        {
            if (!UserProfile.IsLoaded(sid))
                users.Add(sid);
        }
#endif

        public void WaitUntilUnloaded()
        {
#if WINDOWS
            for (Stopwatch clock = Stopwatch.StartNew(); clock.Elapsed < UnloadLimit; Thread.Sleep(50))
            {
                users.RemoveWhere(sid => !UserProfile.IsLoaded(sid));
                if (users.Count == 0)
                    break;
            }
#endif
            users.Clear();
        }
    }
}
