using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
#if WINDOWS
using System.Runtime.InteropServices;
using System.Security;
using System.Text;
using Microsoft.Win32;
#endif

namespace Winvoke.Worker
{
    /// <summary>What a logon or a process reads once, at its start or at first use.</summary>
    internal static class StoredSettings
    {
        private const string Variables = "the machine's or the user's environment";

#if WINDOWS
        private const string Control = @"SYSTEM\CurrentControlSet\Control\";
        private const string Framework = @"SOFTWARE\Microsoft\.NETFramework\";
        private const string Internet = @"SOFTWARE\Microsoft\Windows\CurrentVersion\Internet Settings";
        private const string Policies = @"SOFTWARE\Policies\Microsoft\";

        /// <summary>By a subject for "... changed".</summary>
        public static Dictionary<string, string> Read()
        {
            RegistryKey machine = Registry.LocalMachine, user = Registry.CurrentUser;
            return new Dictionary<string, string>
            {
                { Variables, Tree(machine, Control + @"Session Manager\Environment") + Tree(user, "Environment") },
                { "the region or language", Tree(user, @"Control Panel\International") + Values(user, @"Control Panel\Desktop", "PreferredUILanguages") },
                { "the time zone", Values(machine, Control + "TimeZoneInformation", "TimeZoneKeyName", "Bias", "DynamicDaylightTimeDisabled") },
                {
                    "the settings of TLS",
                    Values(machine, Framework + "v4.0.30319", "SchUseStrongCrypto", "SystemDefaultTlsVersions", "SchSendAuxRecord")
                    + Tree(machine, Control + @"SecurityProviders\SCHANNEL\Protocols") + Tree(machine, Control + @"Lsa\FipsAlgorithmPolicy")
                },
                { "the settings of .NET", Tree(machine, Framework + "AppContext") + Values(machine, Control + "FileSystem", "LongPathsEnabled") },
                { "the policies of PowerShell", Tree(machine, Policies + @"Windows\PowerShell") + Tree(machine, Policies + "PowerShellCore") },
                { "the proxy settings", Values(user, Internet, "ProxyEnable", "ProxyServer", "ProxyOverride", "AutoConfigURL") },
                { "the logon's drives", MappedDrives() },
            };
        }

        private static string Values(RegistryKey parent, string path, params string[] names)
        {
            return Describe(parent, path, key => names.Select(name => Value(key, name)));
        }

        private static string Tree(RegistryKey parent, string path)
        {
            return Describe(parent, path, key => key.GetValueNames().Select(name => Value(key, name)).Concat(key.GetSubKeyNames().Select(name => Tree(key, name))));
        }

        // A key without values says no more than a missing one.
        private static string Describe(RegistryKey parent, string path, Func<RegistryKey, IEnumerable<string>> read)
        {
            try
            {
                using (RegistryKey key = parent.OpenSubKey(path))
                {
                    string content = key == null ? "" : string.Concat(read(key).OrderBy(line => line, StringComparer.Ordinal));
                    return content == "" ? "" : path + "\0" + content;
                }
            }
            catch (SystemException error)
            {
                if (!(error is SecurityException || error is IOException || error is UnauthorizedAccessException))
                    throw;
                return "unreadable";
            }
        }

        private static string Value(RegistryKey key, string name)
        {
            object value = key.GetValue(name, null, RegistryValueOptions.DoNotExpandEnvironmentNames);
            Array items = value as Array;
            return value == null ? "" : name + "=" + (items == null ? value : string.Join(",", items.Cast<object>())) + "\0";
        }

        // Those of subst and of the network belong to the logon. Disks are the same for all.
        private static string MappedDrives()
        {
            StringBuilder found = new StringBuilder(), target = new StringBuilder(1024);
            foreach (string drive in Directory.GetLogicalDrives())
            {
                string device = QueryDosDeviceW(drive.TrimEnd('\\'), target, target.Capacity) == 0 ? "" : target.ToString();
                if (device.StartsWith(@"\??\", StringComparison.Ordinal) || device.Contains(@"\;"))
                    found.Append(drive).Append(device).Append('\0');
            }
            return found.ToString();
        }

        [DllImport("kernel32.dll", CharSet = CharSet.Unicode)]
        private static extern int QueryDosDeviceW(string name, StringBuilder target, int length);
#else
        /// <summary>By a subject for "... changed".</summary>
        public static Dictionary<string, string> Read()
        {
            return new Dictionary<string, string> { { Variables, Versions("/etc/environment", "/etc/default/locale", "/etc/locale.conf") } };
        }

        private static string Versions(params string[] paths)
        {
            return string.Join(" ", paths.Select(path => File.GetLastWriteTimeUtc(path).Ticks));
        }
#endif
    }
}
