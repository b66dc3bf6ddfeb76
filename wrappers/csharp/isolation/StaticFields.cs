using System;
using System.Collections.Generic;
using System.Reflection;
using System.Text;

namespace Winvoke.Worker
{
    /// <summary>Puts back the static state of compiled C#.</summary>
    internal sealed class StaticFields
    {
        private const BindingFlags AnyStatic = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

        private readonly HashSet<Assembly> seen = new HashSet<Assembly>();
        private readonly Dictionary<FieldInfo, object> values = new Dictionary<FieldInfo, object>();
        private readonly List<MethodInfo> hooks = new List<MethodInfo>();
        private string beyondRestoring;

        /// <summary>Call this before any of the assembly's code has run.</summary>
        public void Remember(Assembly assembly, Source source)
        {
            if (!seen.Add(assembly))
                return;
            foreach (Type type in assembly.GetTypes())
            {
                // Names with `<` are the compiler's caches, except the fields behind properties.
                if (type.FullName.Contains("<"))
                    continue;
                foreach (FieldInfo field in type.GetFields(AnyStatic))
                {
                    if (!field.IsLiteral && !field.Name.Contains("<>"))
                        Remember(field, source);
                }
                // Our own utils clean up through this method, and keep nothing else that can change.
                MethodInfo hook = source.BuiltIn ? type.GetMethod("ResetTaskState", AnyStatic) : null;
                if (hook != null)
                    hooks.Add(hook);
            }
        }

        /// <summary>Null, or why the state could not be put back.</summary>
        public string Restore()
        {
            foreach (KeyValuePair<FieldInfo, object> field in values)
                field.Key.SetValue(null, field.Value);
            foreach (MethodInfo hook in hooks)
                hook.Invoke(null, null);
            return beyondRestoring == null ? null : "the static field " + beyondRestoring + " can keep a task's state";
        }

        private void Remember(FieldInfo field, Source source)
        {
            if (source.BuiltIn && field.IsInitOnly)
                return;
            try
            {
                if (MayRead(field.DeclaringType, source))
                {
                    object value = field.GetValue(null);
                    if (!field.IsInitOnly)
                        values[field] = value;
                    if (source.BuiltIn || IsImmutable(value))
                        return;
                }
            }
            catch (Exception)
            {
                // An open generic type, or an initialiser that throws, as it will again in the task.
            }
            beyondRestoring = field.DeclaringType.FullName + "." + field.Name;
        }

        // Reading a field runs the type's initialiser, early and only once, and it may look at the
        // task's state. Reviewed C# uses field initialisers for constants, so those are let through.
        private static bool MayRead(Type type, Source source)
        {
            bool onlyFields = (type.Attributes & TypeAttributes.BeforeFieldInit) != 0;
            return source.BuiltIn || type.TypeInitializer == null || onlyFields;
        }

        private static bool IsImmutable(object value)
        {
            return value == null || value.GetType().IsPrimitive || value is Enum || value is string || value is Guid || value is Encoding;
        }
    }
}
