#if WINDOWS
using System;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Threading.Tasks;
using Winvoke.Child;
using Winvoke.Worker;

namespace Winvoke.Async
{
    /// <summary>WMI's scripting objects, which both PowerShells reach without a further assembly.</summary>
    internal static class Wmi
    {
        private const int CreateNewConsole = 0x10;
        private const int HideWindow = 0;

        /// <summary>Has WMI's service start a process with the caller's token, and returns its id.</summary>
        /// <exception cref="TimeoutException">If the process comes later, it is killed.</exception>
        /// <exception cref="InvalidOperationException">WMI failed.</exception>
        public static int CreateProcess(string commandLine, TimeSpan limit)
        {
            // The calls have no deadline of their own. Whichever thread sets this first decides.
            TaskCompletionSource<int> outcome = new TaskCompletionSource<int>();
            Threads.Start(() => Attempt(commandLine, outcome)).Join((int)Math.Min(limit.TotalMilliseconds, int.MaxValue));
            outcome.TrySetException(new TimeoutException());
            return outcome.Task.GetAwaiter().GetResult();
        }

        private static void Attempt(string commandLine, TaskCompletionSource<int> outcome)
        {
            try
            {
                int id = CallCreate(commandLine);
                WindowsProcess late = new WindowsProcess();
                if (!outcome.TrySetResult(id) && late.Open(id) == 0)
                    late.Kill();
            }
            catch (Exception error)
            {
                outcome.TrySetException(new InvalidOperationException(error.GetBaseException().Message));
            }
        }

        private static int CallCreate(string commandLine)
        {
            object locator = Activator.CreateInstance(Type.GetTypeFromProgID("WbemScripting.SWbemLocator", true));
            object services = Call(locator, "ConnectServer", ".", @"root\cimv2");
            object create = Call(Get(Call(services, "Get", "Win32_Process"), "Methods_"), "Item", "Create");
            object input = Call(Get(create, "InParameters"), "SpawnInstance_");
            Set(input, "CommandLine", commandLine);
            object startup = Startup(services);
            if (startup != null)
                Set(input, "ProcessStartupInformation", startup);

            object output = Call(services, "ExecMethod", "Win32_Process", "Create", input);
            int code = Convert.ToInt32(Get(Property(output, "ReturnValue"), "Value"));
            if (code != 0)
                throw new InvalidOperationException("Win32_Process.Create returned " + code + Meaning(code));
            return Convert.ToInt32(Get(Property(output, "ProcessId"), "Value"));
        }

        private static object Startup(object services)
        {
            object startup;
            try
            {
                startup = Call(Call(services, "Get", "Win32_ProcessStartup"), "SpawnInstance_");
            }
            catch (TargetInvocationException error)
            {
                // Wine lacks the class, and a job can do without it.
                if (error.InnerException is COMException)
                    return null;
                throw;
            }
            // WMI's own job object has quotas that a long task would exceed.
            Set(startup, "CreateFlags", (int)WindowsProcess.CreateBreakawayFromJob | CreateNewConsole);
            Set(startup, "ShowWindow", HideWindow);
            return startup;
        }

        private static string Meaning(int code)
        {
            return code == 2 ? " (access denied)" : code == 3 ? " (insufficient privilege)" : code == 9 ? " (path not found)" : "";
        }

        private static object Property(object instance, string name)
        {
            return Call(Get(instance, "Properties_"), "Item", name);
        }

        private static void Set(object instance, string name, object value)
        {
            object property = Property(instance, name);
            property.GetType().InvokeMember("Value", BindingFlags.SetProperty, null, property, new[] { value });
        }

        private static object Get(object target, string name)
        {
            return target.GetType().InvokeMember(name, BindingFlags.GetProperty, null, target, null);
        }

        private static object Call(object target, string name, params object[] arguments)
        {
            return target.GetType().InvokeMember(name, BindingFlags.InvokeMethod | BindingFlags.GetProperty, null, target, arguments);
        }
    }
}
#endif
