using System;
using System.Collections.Generic;
using System.Linq;
using System.Management.Automation.Language;
using System.Reflection;

namespace Winvoke.Check
{
    /// <summary>
    /// Walks one script's syntax tree. A script acts on its process through commands, types, static members and
    /// methods, so each of those must be listed. Reading a property, or setting one, can then reach only its own objects.
    /// </summary>
    internal sealed class ScriptCheck
    {
        private const StringComparison AnyCase = StringComparison.OrdinalIgnoreCase;
        private const int LongestQuote = 60;
        // Windows PowerShell has no `&` after a pipeline.
        private static readonly PropertyInfo Background = typeof(PipelineAst).GetProperty("Background");

        public readonly Report Report = new Report();
        public readonly Values Values;
        public readonly TypeCheck Types;

        private ScriptCheck(ScriptBlockAst script, List<Ast> nodes)
        {
            Values = new Values(nodes);
            Types = new TypeCheck(this, script);
        }

        /// <param name="script">Null if it has errors, as it may for a newer PowerShell.</param>
        public static Report Run(ScriptBlockAst script)
        {
            if (script == null)
                return new Report { Findings = { new Finding { Kind = "syntax", Name = "error" } } };
            List<Ast> nodes = script.FindAll(node => true, true).ToList();
            ScriptCheck check = new ScriptCheck(script, nodes);
            CommandCheck commands = new CommandCheck(check, nodes);
            check.Report.Functions.UnionWith(TopFunctions(script));
            check.VisitHeader(script);
            foreach (Ast node in nodes)
            {
                if (node is CommandAst)
                    commands.Visit((CommandAst)node);
                else
                    check.Visit(node);
            }
            return check.Report;
        }

        public static IEnumerable<string> TopFunctions(ScriptBlockAst script)
        {
            return script.EndBlock == null ? new string[0] : script.EndBlock.Statements.OfType<FunctionDefinitionAst>().Select(function => NameOf(function));
        }

        /// <summary>Without its scope.</summary>
        public static string NameOf(FunctionDefinitionAst function)
        {
            return function.Name.Substring(function.Name.IndexOf(':') + 1);
        }

        public Finding Add(Ast place, string kind, string name)
        {
            Finding finding = new Finding { Kind = kind, Name = name, Line = place.Extent.StartLineNumber };
            Report.Findings.Add(finding);
            return finding;
        }

        public void AddComputed(Ast expression, string kind)
        {
            string text = string.Join(" ", expression.Extent.Text.Split((char[])null, StringSplitOptions.RemoveEmptyEntries));
            Add(expression, kind, text.Substring(0, Math.Min(text.Length, LongestQuote)).TrimEnd()).IsComputed = true;
        }

        /// <summary>For the argument of ForEach: a block of this script, or the name of a member to read or call.</summary>
        public void VisitAction(Ast action)
        {
            string name = Values.Text(action);
            if (name != null && !Harmless.Properties.Contains(name))
                VisitMethod(action, name);
            else if (name == null && !Values.IsBlock(action))
                AddComputed(action, "method");
        }

        private void VisitHeader(ScriptBlockAst script)
        {
            foreach (UsingStatementAst statement in script.UsingStatements.Where(statement => statement.UsingStatementKind != UsingStatementKind.Namespace))
                Add(statement, "statement", "using " + statement.UsingStatementKind.ToString().ToLowerInvariant());
            ScriptRequirements required = script.ScriptRequirements;
            if (required == null)
                return;
            foreach (string module in required.RequiredModules.Select(module => module.Name).Where(name => !Harmless.Modules.Contains(name)))
                Add(script, Finding.Import, module);
            if (required.RequiredAssemblies.Count > 0)
                Add(script, "statement", "#Requires -Assembly");
        }

        private void Visit(Ast node)
        {
            string syntax = node.GetType().Name;
            if (!Harmless.Syntax.Contains(syntax))
                Add(node, "statement", node is TypeDefinitionAst ? "class or enum" : syntax);
            else if (node is MemberExpressionAst)
                VisitMember((MemberExpressionAst)node);
            else if (node is VariableExpressionAst)
                VisitVariable((VariableExpressionAst)node);
            else if (node is StringConstantExpressionAst)
                VisitText(node, ((StringConstantExpressionAst)node).Value);
            else if (node is ExpandableStringExpressionAst)
                VisitText(node, ((ExpandableStringExpressionAst)node).Value);
            else if (node is FunctionDefinitionAst && ((FunctionDefinitionAst)node).IsWorkflow)
                Add(node, "statement", "workflow");
            else if (node is PipelineBaseAst && IsInBackground(node))
                Add(node, "statement", "& after a pipeline");
            else
                Types.Visit(node);
        }

        private static bool IsInBackground(Ast pipeline)
        {
            PropertyInfo flag = pipeline is PipelineAst ? Background : pipeline.GetType().GetProperty("Background");
            return flag != null && (bool)flag.GetValue(pipeline, null);
        }

        private void VisitMember(MemberExpressionAst member)
        {
            InvokeMemberExpressionAst call = member as InvokeMemberExpressionAst;
            string name = Values.Text(member.Member);
            if (member.Static)
                Types.VisitStatic(member, name);
            else if (call != null && name == null)
                AddComputed(member.Member, "method");
            else if (call != null && name.Equals("ForEach", AnyCase) && call.Arguments != null)
                VisitAction(call.Arguments[0]);
            else if (call != null && !IsHarmlessForm(call, name))
                VisitMethod(call, name);
            else if (call == null && name != null && Harmless.SharedProperties.Contains(name) && !IsOnlyRead(member) && !Values.IsNew(Owner(member)))
                Add(member, "property", name);
        }

        // Reflection has methods of these names too.
        private bool IsHarmlessForm(InvokeMemberExpressionAst call, string name)
        {
            return name.Equals("Invoke", AnyCase) && Values.IsBlock(call.Expression)
                || name.Equals("GetValue", AnyCase) && call.Arguments != null && Values.Text(call.Arguments[0]) != null;
        }

        private static bool IsOnlyRead(MemberExpressionAst member)
        {
            return member.Parent is BinaryExpressionAst || member.Parent is IndexExpressionAst && !Values.IsTarget(member.Parent);
        }

        private static Ast Owner(MemberExpressionAst member)
        {
            MemberExpressionAst inner = member.Expression as MemberExpressionAst;
            return inner != null && "PSObject".Equals(Values.Text(inner.Member), AnyCase) ? inner.Expression : member.Expression;
        }

        private void VisitMethod(Ast place, string name)
        {
            if (!Harmless.Methods.Contains(name) && !name.StartsWith("get_", AnyCase) && !name.StartsWith("set_", AnyCase))
                Add(place, "method", name);
#if CORECLR
            // An XML document loads a URL too, and the first request fixes the proxy for the process.
            if (name.Equals("Load", AnyCase))
                Report.Traits |= Traits.MakesWebRequests;
#endif
        }

        private void VisitVariable(VariableExpressionAst variable)
        {
            string name = Values.NameOf(variable);
            string drive = variable.VariablePath.DriveName;
            if (Harmless.SharedVariables.Contains(name))
                Add(variable, "variable", "$" + name);
            else if (Harmless.EngineVariables.Contains(name))
                Report.Traits |= Traits.ReachesEngine;
            else if (drive != null && !drive.Equals("env", AnyCase))
                VisitText(variable, variable.VariablePath.UserPath);
            else if (drive != null && Values.IsTarget(variable))
                VisitEnvironment(variable, name);
        }

        private void VisitEnvironment(Ast place, string name)
        {
            if (name.Equals("PSModulePath", AnyCase))
                Add(place, "variable", "$env:PSModulePath");
            else if (WebState.IsReadOnce(name) || name.StartsWith("PATH", AnyCase))
                Report.Traits |= Traits.SetsVariables;
        }

        // Through these drives, any cmdlet for items can turn text into a command.
        private void VisitText(Ast place, string text)
        {
            int colon = text.IndexOf(':');
            if (colon < 0 || colon + 1 < text.Length && char.IsWhiteSpace(text[colon + 1]))
                return;
            string drive = text.Substring(0, colon);
            drive = drive.Substring(drive.LastIndexOf('\\') + 1).ToLowerInvariant();
            if (drive == "function" || drive == "alias")
                Add(place, "drive", drive + ":");
            else if (drive == "env" || drive == "environment")
                Report.Traits |= Traits.SetsVariables;
            else if (drive == "variable")
                Report.Traits |= Traits.ReachesEngine;
        }
    }
}
