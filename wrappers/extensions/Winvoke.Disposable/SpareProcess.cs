using System;
using System.Collections.Generic;
using System.Linq;
using Winvoke.Child;
using Winvoke.Worker;

namespace Winvoke.Disposable
{
    /// <summary>Starts a PowerShell for one task. Most of what that costs is .NET's compiler.</summary>
    internal static class SpareProcess
    {
        /// <summary>Has parts of PowerShell compiled that tasks use anyway, while the process waits. It runs in the host's runspace, which no task sees.</summary>
        public const string WarmUp = @"
            $util = New-Module -ScriptBlock {
                function Get-MethodName {
                    [CmdletBinding()]
                    param ([Parameter(Mandatory, ValueFromPipeline)][object] $Value)
                    process { $Value.PSObject | ForEach-Object Methods | ForEach-Object Name }
                }
            }
            Import-Module -ModuleInfo $util
            $null = @{}, [Collections.Generic.List[object]]::new() | Get-MethodName | Sort-Object";

        // .NET prepares for a long life. This has it optimise only after a second, and collect less often. Numbers are hexadecimal.
        private static readonly Dictionary<string, string> Settings = new Dictionary<string, string>
        {
#if CORECLR
            { "DOTNET_TC_CallCountingDelayMs", "3E8" },
            { "DOTNET_TieredPGO", "0" },
            { "DOTNET_GCgen0size", "2000000" },
            { "DOTNET_gcConcurrent", "0" },
            { "DOTNET_MultiCoreJitMinNumCpus", "1000" },
#endif
        };

        public static Launched Start(string[] arguments)
        {
            List<string> names = Unset().ToList();
            names.ForEach(name => Environment.SetEnvironmentVariable(name, Settings[name]));
            try
            {
#if WINDOWS
                WindowsProcess process = new WindowsProcess();
                int error = process.Create(arguments, 0);
                if (error != 0)
                    throw new System.ComponentModel.Win32Exception(error);
                return process;
#else
                return new UnixProcess(UnixProcess.StartPiped(arguments));
#endif
            }
            finally
            {
                names.ForEach(name => Environment.SetEnvironmentVariable(name, null));
            }
        }

        /// <summary>Has them removed before the task, whose programs would inherit them.</summary>
        public static void HideSettings(Manifest task)
        {
            foreach (string name in Unset().Where(name => !task.Environment.ContainsKey(name)))
                task.Environment[name] = null;
        }

        // The host's own values win.
        private static IEnumerable<string> Unset()
        {
            return Settings.Keys.Where(name => Environment.GetEnvironmentVariable(name) == null);
        }
    }
}
