using System;
using System.Collections;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Management.Automation;
using System.Net;
using System.Reflection;
using Winvoke.Worker;

namespace Winvoke.Check
{
    /// <summary>The objects of the whole process that harmless commands can hand to a script, such as Get-Variable and Get-Process.</summary>
    internal sealed class SharedObjects
    {
        private const int Depth = 3;

        private readonly object[] variables = new[] { "PSVersionTable", "PSSessionOption", "PSStyle" }.Select(Server.Variable)
            .Concat(new object[] { CredentialCache.DefaultCredentials }).ToArray();
        private readonly string original;

        public SharedObjects()
        {
            original = Describe();
        }

        public bool HaveChanged()
        {
            return Describe() != original;
        }

        private string Describe()
        {
            CultureInfo[] cultures = { CultureInfo.CurrentCulture, CultureInfo.CurrentUICulture };
            object[] formats = cultures.Where(culture => !culture.IsReadOnly).SelectMany(culture => new object[] { culture.DateTimeFormat, culture.NumberFormat }).ToArray();
            using (Process self = Process.GetCurrentProcess())
            {
#if UNIX
                IntPtr affinity = OperatingSystem.IsLinux() ? self.ProcessorAffinity : IntPtr.Zero;
#else
                IntPtr affinity = self.ProcessorAffinity;
#endif
                return self.PriorityClass + " " + affinity + string.Concat(variables.Concat(formats).Select(value => Describe(value, Depth)));
            }
        }

        private static string Describe(object value, int depth)
        {
            value = value is PSObject ? ((PSObject)value).BaseObject : value;
            if (value == null || value is string || value is ValueType || value is Version || depth == 0)
                return value + "\0";
            IDictionary table = value as IDictionary;
            if (table != null)
                return string.Concat(table.Keys.Cast<object>().Select(key => key + Describe(table[key], depth - 1)));
            if (value is IEnumerable)
                return string.Concat(((IEnumerable)value).Cast<object>().Select(item => Describe(item, depth - 1)));
            return string.Concat(value.GetType().GetProperties(BindingFlags.Public | BindingFlags.Instance)
                .Where(property => property.GetIndexParameters().Length == 0 && (property.CanWrite || !property.PropertyType.IsSealed || property.PropertyType.IsNested))
                .Select(property => Describe(property.GetValue(value, null), depth - 1)));
        }
    }
}
