using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;

namespace Winvoke.Worker
{
    /// <summary>Notices when a new logon and process would differ from this one, whoever made the change.</summary>
    internal sealed class Logon
    {
        // Questions about accounts go to other services, and Windows audits them.
        private static readonly TimeSpan AccountsInterval = TimeSpan.FromSeconds(5);

        private readonly Dictionary<string, string> settings = StoredSettings.Read();
        private readonly Stopwatch sinceAccounts = new Stopwatch();
        private Account account;
        private Dictionary<string, string> accountFacts;
        private long changes;

        public Logon()
        {
            // A child may turn out to be disposable, and then shares a logon that its parent watches.
            if (!HostInfo.IsChild)
                FindAccountChange();
        }

        /// <summary>Null, or what has changed.</summary>
        public string FindChange(Manifest manifest)
        {
            string change = FindDifference(settings, StoredSettings.Read());
            bool isDue = account == null || manifest.Changes > changes || sinceAccounts.Elapsed > AccountsInterval;
            if (change != null || !isDue || manifest.IsLast)
                return change;
            changes = Math.Max(changes, manifest.Changes);
            return FindAccountChange();
        }

        private string FindAccountChange()
        {
            account = account ?? new Account();
            Dictionary<string, string> now = account.Read();
            accountFacts = accountFacts ?? now;
            sinceAccounts.Restart();
            return FindDifference(accountFacts, now);
        }

        private static string FindDifference(Dictionary<string, string> before, Dictionary<string, string> now)
        {
            string subject = before.Keys.FirstOrDefault(key => before[key] != now[key]);
            return subject == null ? null : subject + " changed";
        }
    }
}
