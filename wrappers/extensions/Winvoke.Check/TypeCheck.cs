using System;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation.Language;
using Winvoke.Worker;

namespace Winvoke.Check
{
    /// <summary>Judges the types that a script names, and their static members.</summary>
    internal sealed class TypeCheck
    {
        private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;

        private readonly ScriptCheck script;
        private readonly IScriptExtent extent;
        private readonly List<string> prefixes = new List<string> { "" };

        public TypeCheck(ScriptCheck script, ScriptBlockAst tree)
        {
            this.script = script;
            extent = tree.Extent;
            prefixes.AddRange(tree.UsingStatements.Where(statement => statement.UsingStatementKind == UsingStatementKind.Namespace).Select(statement => statement.Name.Value + "."));
        }

        public void Visit(Ast node)
        {
            BinaryExpressionAst test = node as BinaryExpressionAst;
            if (node is TypeExpressionAst && !IsLookup(node))
                VisitName(node, ((TypeExpressionAst)node).TypeName.FullName);
            else if (node is AttributeBaseAst && !IsLookup(node))
                VisitName(node, ((AttributeBaseAst)node).TypeName.FullName);
            else if (test != null && (test.Operator == TokenKind.As || test.Operator == TokenKind.Is || test.Operator == TokenKind.IsNot))
                VisitValue(test.Right);
        }

        /// <summary>For an expression that PowerShell converts to a type.</summary>
        public void VisitValue(Ast expression)
        {
            foreach (Ast value in script.Values.Possible(expression).Where(value => !(value is TypeExpressionAst)))
            {
                if (Values.Text(value) != null)
                    VisitName(value, Values.Text(value));
                else
                    script.AddComputed(expression, "type");
            }
        }

        public void VisitStatic(MemberExpressionAst member, string name)
        {
            List<Ast> owners = script.Values.Possible(member.Expression);
            if (!owners.TrueForAll(owner => owner is TypeExpressionAst))
                script.AddComputed(member, "static member");
            foreach (TypeExpressionAst owner in owners.OfType<TypeExpressionAst>())
                VisitStatic(member, Parts(owner.TypeName.FullName)[0], name);
        }

        private void VisitStatic(MemberExpressionAst member, string type, string name)
        {
            List<string> candidates = Candidates(type);
            if (name == null)
            {
                bool isRead = !(member is InvokeMemberExpressionAst) && !Values.IsTarget(member);
                if (!isRead || !candidates.Exists(full => Harmless.Types.Contains(full + "::*") || IsSystemEnum(full)))
                    script.AddComputed(member, "static member");
                return;
            }
            bool isSet = Values.IsTarget(member) || name.StartsWith("set_", AnyCase) || name.StartsWith("add_", AnyCase);
            string suffix = "::" + name + (isSet ? "=" : "");
            if (name.Equals("SetEnvironmentVariable", AnyCase))
                script.Report.Traits |= Traits.SetsVariables;
            if (!isSet && name.Equals("new", AnyCase)
                || candidates.Exists(full => Harmless.Types.Contains(full + suffix) || !isSet && Harmless.Types.Contains(full + "::*"))
                || candidates.Exists(IsSystemEnum))
                return;
            script.Add(member, "static member", Short(type) + suffix).TypeNames = candidates;
        }

        // `[type]'Name'` and `'Name' -as [type]` name a type as `[Name]` does.
        private bool IsLookup(Ast node)
        {
            ITypeName name = node is TypeExpressionAst ? ((TypeExpressionAst)node).TypeName : ((AttributeBaseAst)node).TypeName;
            if (!Short(name.FullName).Equals("type", AnyCase))
                return false;
            BinaryExpressionAst test = node.Parent as BinaryExpressionAst;
            if (test != null && test.Right == node && test.Operator == TokenKind.As)
                VisitValue(test.Left);
            else if (node.Parent is ConvertExpressionAst && !Values.IsTarget(node.Parent))
                VisitValue(((ConvertExpressionAst)node.Parent).Child);
            else
                return test != null && test.Right == node;
            return true;
        }

        private void VisitName(Ast place, string text)
        {
            foreach (string type in Parts(text))
            {
                List<string> candidates = Candidates(type);
                if (candidates.Exists(Harmless.WebTypes.Contains))
                    script.Report.Traits |= Traits.MakesWebRequests;
                else if (!candidates.Exists(Harmless.Types.Contains) && !candidates.Exists(IsInert))
                    script.Add(place, "type", Short(type)).TypeNames = candidates;
            }
        }

        // A generic type and its arguments. The name of an assembly is a part too, and is on no list.
        private static string[] Parts(string text)
        {
            string[] parts = text.Split(new[] { '[', ']', ',', ' ' }, StringSplitOptions.RemoveEmptyEntries).Select(part => part.Split('`')[0]).ToArray();
            return parts.Length == 0 ? new[] { text } : parts;
        }

        private List<string> Candidates(string type)
        {
            return prefixes.ConvertAll(prefix => Short(prefix + type));
        }

        private static string Short(string type)
        {
            return type.StartsWith("System.", AnyCase) ? type.Substring("System.".Length) : type;
        }

        private bool IsSystemEnum(string name)
        {
            Type type = FindSystemType(name);
            return type != null && type.IsEnum;
        }

        private bool IsInert(string name)
        {
            Type type = FindSystemType(name);
            return type != null && (type.IsEnum || typeof(Exception).IsAssignableFrom(type));
        }

        private Type FindSystemType(string name)
        {
            // The name may come from any string.
            if (name == "" || !name.All(letter => char.IsLetterOrDigit(letter) || "._+".Contains(letter)))
                return null;
            Type type = new TypeName(extent, name).GetReflectionType();
            return type != null && !type.Assembly.IsDynamic && LoadedAssemblies.IsSystemFile(type.Assembly.Location) ? type : null;
        }
    }
}
