using System;
using System.Collections;
using System.Globalization;
using System.IO;

namespace Winvoke.Worker
{
    /// <summary>Process-wide state, as it was before any task.</summary>
    internal sealed class ProcessState
    {
        private readonly IDictionary environment = Environment.GetEnvironmentVariables();
        private readonly string directory = Environment.CurrentDirectory;
        private readonly CultureInfo culture = CultureInfo.DefaultThreadCurrentCulture;
        private readonly CultureInfo uiCulture = CultureInfo.DefaultThreadCurrentUICulture;
#if WINDOWS
        private readonly TokenPrivileges privileges = new TokenPrivileges();
#endif

        /// <summary>Null, or why the state could not be put back.</summary>
        public string Restore()
        {
            RestoreEnvironment();
            CultureInfo.DefaultThreadCurrentCulture = culture;
            CultureInfo.DefaultThreadCurrentUICulture = uiCulture;
            TimeZoneInfo.ClearCachedData();
            StandardHandles.UseUtf8();
            try
            {
                Environment.CurrentDirectory = directory;
            }
            catch (IOException)
            {
                return "its directory was removed";
            }
#if WINDOWS
            if (!privileges.TryRestore())
                return "a task removed a privilege";
#endif
            return null;
        }

        // By difference: without SystemRoot, even for a moment, PowerShell can crash.
        private void RestoreEnvironment()
        {
            IDictionary current = Environment.GetEnvironmentVariables();
            foreach (string name in current.Keys)
            {
                if (!environment.Contains(name) && !name.StartsWith("=", StringComparison.Ordinal))
                    Environment.SetEnvironmentVariable(name, null);
            }
            foreach (DictionaryEntry variable in environment)
            {
                string name = (string)variable.Key;
                if (!variable.Value.Equals(current[name]) && !name.StartsWith("=", StringComparison.Ordinal))
                    Environment.SetEnvironmentVariable(name, (string)variable.Value);
            }
        }
    }
}
