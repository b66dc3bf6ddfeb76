using System;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation.Language;
using System.Text.RegularExpressions;

namespace Winvoke.Check
{
    /// <summary>What an expression can be, judged by everything that its script assigns to a variable of that name.</summary>
    internal sealed class Values
    {
        private const int DeepestChain = 4;

        private readonly ILookup<string, VariableExpressionAst> targets;

        public Values(List<Ast> nodes)
        {
            targets = nodes.OfType<VariableExpressionAst>().Where(IsTarget).ToLookup(NameOf, StringComparer.OrdinalIgnoreCase);
        }

        /// <summary>Without its scope or drive.</summary>
        public static string NameOf(VariableExpressionAst variable)
        {
            string path = variable.VariablePath.UserPath;
            return path.Substring(path.LastIndexOf(':') + 1);
        }

        /// <summary>Null unless it is a literal string.</summary>
        public static string Text(Ast node)
        {
            StringConstantExpressionAst text = Bare(node) as StringConstantExpressionAst;
            return text == null ? null : text.Value;
        }

        /// <summary>Whether a variable or member is being given a value.</summary>
        public static bool IsTarget(Ast node)
        {
            Ast parent = node.Parent;
            ConvertExpressionAst cast = parent as ConvertExpressionAst;
            if (cast != null && cast.Type.TypeName.Name.Equals("ref", StringComparison.OrdinalIgnoreCase))
                return true;
            if (parent is AssignmentStatementAst)
                return ((AssignmentStatementAst)parent).Left == node;
            if (parent is ParameterAst)
                return ((ParameterAst)parent).Name == node;
            if (parent is ForEachStatementAst)
                return ((ForEachStatementAst)parent).Variable == node;
            if (parent is UnaryExpressionAst)
                return parent.Extent.Text.Contains("++") || parent.Extent.Text.Contains("--");
            return (parent is AttributedExpressionAst || parent is ArrayLiteralAst || parent is ParenExpressionAst || parent is CommandExpressionAst || parent is PipelineAst)
                && IsTarget(parent);
        }

        /// <summary>Whether it is a script block, or a list of them. Only checked text can make one.</summary>
        public bool IsBlock(Ast node)
        {
            return Possible(node).All(value => value is ScriptBlockExpressionAst || HasType(value, "scriptblock"));
        }

        /// <summary>Whether it is an object that the script has made, and so is no other task's.</summary>
        public bool IsNew(Ast node)
        {
            return Possible(node).All(value =>
            {
                Ast operand = value is ConvertExpressionAst ? Bare(((ConvertExpressionAst)value).Child) : value;
                InvokeMemberExpressionAst call = value as InvokeMemberExpressionAst;
                CommandAst command = (value is PipelineAst ? ((PipelineAst)value).PipelineElements.Last() : value) as CommandAst;
                if (WrapsAnother(call, command))
                    return false;
                return operand is HashtableAst
                    || call != null && call.Static && "new".Equals(Text(call.Member), StringComparison.OrdinalIgnoreCase)
                    || command != null && Harmless.Makers.Contains(command.GetCommandName() ?? "");
            });
        }

        // A new PSObject shares its members with the object that it is given.
        private static bool WrapsAnother(InvokeMemberExpressionAst call, CommandAst command)
        {
            Predicate<Ast> isWrapper = node => Regex.IsMatch(node.Extent.Text, @"\bps(custom)?object\W*$", RegexOptions.IgnoreCase);
            if (call != null)
                return call.Arguments != null && isWrapper(call.Expression);
            List<CommandElementAst> words = command == null ? new List<CommandElementAst>() : command.CommandElements.Skip(1).ToList();
            Predicate<int> isProperties = index => words[index - 1] is CommandParameterAst && words[index - 1].Extent.Text.StartsWith("-P", StringComparison.OrdinalIgnoreCase);
            return words.Exists(isWrapper) && Enumerable.Range(0, words.Count).Any(index =>
                !(words[index] is CommandParameterAst) && !isWrapper(words[index]) && (index == 0 || !isProperties(index)));
        }

        /// <summary>The expressions that it, or each item of it, may come from. What is not understood stands for itself.</summary>
        public List<Ast> Possible(Ast node)
        {
            List<Ast> found = new List<Ast>();
            Collect(node, 0, found);
            return found;
        }

        private void Collect(Ast node, int depth, List<Ast> found)
        {
            node = Bare(node);
            VariableExpressionAst variable = node as VariableExpressionAst;
            if (node is ArrayLiteralAst)
                ((ArrayLiteralAst)node).Elements.ToList().ForEach(item => Collect(item, depth, found));
            else if (variable == null || variable.VariablePath.IsDriveQualified || depth == DeepestChain || !targets.Contains(NameOf(variable)))
                found.Add(node);
            else
            {
                foreach (VariableExpressionAst target in targets[NameOf(variable)])
                {
                    AssignmentStatementAst assignment = (target.Parent is ConvertExpressionAst ? target.Parent : target).Parent as AssignmentStatementAst;
                    // One step at a time for a variable with many sources, or the work would multiply.
                    int next = targets[NameOf(variable)].Count() > 1 ? DeepestChain : depth + 1;
                    if (assignment != null && assignment.Operator == TokenKind.Equals)
                        Collect(assignment.Right, next, found);
                    else
                        found.Add(target.Parent);
                }
            }
        }

        private static bool HasType(Ast node, string name)
        {
            ParameterAst parameter = node as ParameterAst;
            return parameter != null && parameter.Attributes.OfType<TypeConstraintAst>().Any(type => type.TypeName.Name.EndsWith(name, StringComparison.OrdinalIgnoreCase));
        }

        private static Ast Bare(Ast node)
        {
            if (node is ParenExpressionAst)
                return Bare(((ParenExpressionAst)node).Pipeline);
            if (node is PipelineAst && ((PipelineAst)node).PipelineElements.Count == 1)
                return Bare(((PipelineAst)node).PipelineElements[0]);
            return node is CommandExpressionAst ? Bare(((CommandExpressionAst)node).Expression) : node;
        }
    }
}
