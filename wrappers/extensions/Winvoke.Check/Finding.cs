using System;
using System.Collections.Generic;

namespace Winvoke.Check
{
    /// <summary>Something in a source that is not known to be harmless. The rest of its task may yet explain it.</summary>
    internal sealed class Finding
    {
        public const string Command = "command";
        public const string Import = "import";

        public string Kind;
        public string Name;
        /// <summary>The name is an expression, which may hold a secret.</summary>
        public bool IsComputed;
        public int Line;
        /// <summary>For a type or one of its static members, the full names that the type may have.</summary>
        public List<string> TypeNames;
        /// <summary>For C#, its text.</summary>
        public CSharpText CSharp;

        /// <summary>As a reviewed exception names it.</summary>
        public string Key
        {
            get { return IsComputed ? "computed " + Kind + " " + Name : Kind + " " + Name; }
        }

        public override string ToString()
        {
            return IsComputed ? "a computed " + Kind : CSharp != null ? "C# of its own" : "the " + Kind + " " + Name;
        }
    }

    /// <summary>What is harmless alone, but not in every company.</summary>
    [Flags]
    internal enum Traits
    {
        None = 0,
        MakesWebRequests = 1,
        /// <summary>It may set PATH, or a variable that .NET reads at its first web request.</summary>
        SetsVariables = 2,
        /// <summary>It can reach the runspace's own objects, which a reset leaves as they are.</summary>
        ReachesEngine = 4,
    }

    /// <summary>What the check found in one source.</summary>
    internal sealed class Report
    {
        public readonly List<Finding> Findings = new List<Finding>();
        /// <summary>The functions at its top level, which the task's other sources may call.</summary>
        public readonly HashSet<string> Functions = new HashSet<string>(StringComparer.OrdinalIgnoreCase);
        public Traits Traits;
    }
}
