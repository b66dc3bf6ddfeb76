using System;
using Winvoke.Worker;
#if CORECLR
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Security;

#pragma warning disable SYSLIB0014 // Modules use these obsolete classes.
#endif

namespace Winvoke.Check
{
    /// <summary>The process-wide settings of web requests, such as `validate_certs: false` changes.</summary>
    internal sealed class WebState
    {
        private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;

        /// <summary>Whether .NET reads this variable once for a process, at the first web request.</summary>
        public static bool IsReadOnce(string name)
        {
            return name.EndsWith("_proxy", AnyCase) || name.StartsWith("SSL_CERT_", AnyCase) || name.StartsWith("DOTNET_SYSTEM_NET_", AnyCase);
        }

#if CORECLR
        private Action restore;
        private List<KeyValuePair<string, object>> variables;

        /// <summary>For a task that makes web requests: null, or why it cannot share this process.</summary>
        public string FindObstacle(Manifest task, Traits traits)
        {
            if ((traits & Traits.SetsVariables) != 0)
                return "after changing its environment";
            return variables == null || variables.SequenceEqual(Variables(task)) ? null : "with other proxy variables than an earlier one";
        }

        /// <summary>Returns what puts the settings back after the task.</summary>
        public Action Admit(Manifest task)
        {
            if (restore != null)
                return restore;
            variables = Variables(task);
            IWebProxy proxy = CreateDefaultProxy();
            ICredentials credentials = proxy.Credentials;
            // It decides as .NET would. With any callback, WebRequest keeps no connection for a later task.
            RemoteCertificateValidationCallback callback = (request, certificate, chain, errors) => errors == SslPolicyErrors.None;
            ServicePointManager.ServerCertificateValidationCallback = callback;
            SecurityProtocolType protocols = ServicePointManager.SecurityProtocol;
            return restore = () =>
            {
                proxy.Credentials = credentials;
                ServicePointManager.ServerCertificateValidationCallback = callback;
                ServicePointManager.SecurityProtocol = protocols;
            };
        }

        // As the task would, with its variables.
        private IWebProxy CreateDefaultProxy()
        {
            List<string> before = variables.ConvertAll(variable => Environment.GetEnvironmentVariable(variable.Key));
            try
            {
                variables.ForEach(variable => Environment.SetEnvironmentVariable(variable.Key, (string)variable.Value));
                return WebRequest.DefaultWebProxy;
            }
            finally
            {
                for (int index = 0; index < before.Count; index++)
                    Environment.SetEnvironmentVariable(variables[index].Key, before[index]);
            }
        }

        private static List<KeyValuePair<string, object>> Variables(Manifest task)
        {
            return task.Environment.Where(variable => IsReadOnce(variable.Key)).OrderBy(variable => variable.Key, StringComparer.Ordinal).ToList();
        }
#else
        // .NET Framework pools connections without regard to how they were verified or logged on, and has no
        // public way to close them all. Nor can the system's default TLS versions be chosen again once others were.
        public string FindObstacle(Manifest task, Traits traits)
        {
            return "whose connection Windows PowerShell would keep";
        }

        public Action Admit(Manifest task)
        {
            throw new InvalidOperationException("Web requests never share a process of Windows PowerShell.");
        }
#endif
    }
}
